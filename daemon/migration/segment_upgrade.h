#pragma once

#include "absl/status/status.h"
#include "daemon/model/source_info.h"
#include "daemon/model/track.h"
#include "daemon/store/segment/segment.h"
#include "daemon/store/segment/segment_writer.h"

namespace tracectl {

// Writes a segment of format 1 in the present one. Its events keep their ids and lanes and gain
// their roles, and a log's have their secrets masked. DataLoss if it is damaged.
absl::Status UpgradeSegment(const Segment& old, const SourceInfo& source, const Layout& layout,
                            ByteSink sink);

}  // namespace tracectl
