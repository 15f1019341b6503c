#pragma once

#include <memory>
#include <string>

#include "absl/status/status.h"
#include "daemon/store/disk/file_system.h"

namespace tracectl {

// Brings a state directory of format 1 up to date in place, and leaves any other alone. `host` is
// what the daemon calls its node. It needs room for a second copy of the largest file, and changes
// nothing if that is lacking. After a crash or a failure, the next call goes on where this one
// stopped. docs/storage.md says what changes.
absl::Status MigrateStateDirectory(const std::string& host,
                                   const std::shared_ptr<FileSystem>& directory);

}  // namespace tracectl
