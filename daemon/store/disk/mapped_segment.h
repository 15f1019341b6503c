#pragma once

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "daemon/store/disk/file_system.h"
#include "daemon/store/segment/segment.h"

namespace tracectl {

// Opens the segment that is the whole of `file`, without reading it in. DataLoss if it is none.
//
// If the disk fails to give a page, or the file has been cut, Linux raises SIGBUS in whichever
// thread is reading. The handler that this installs puts zeros there, and the segment becomes
// damaged(), as it would by a bad checksum.
absl::StatusOr<std::shared_ptr<const Segment>> MapSegment(StoreFile& file);
absl::StatusOr<std::shared_ptr<const Segment>> MapSegment(FileSystem& file_system,
                                                          const std::string& name);

}  // namespace tracectl
