#pragma once

#include "absl/status/statusor.h"
#include "daemon/ingest/trace/collected_trace.h"
#include "daemon/ingest/trace/track_table.h"
#include "daemon/model/time.h"
#include "daemon/store/segment/segment_writer.h"

namespace tracectl {

// Merges each track's rows, adds the base time, gives them lanes and roles, and writes them. On the
// way it binds flow points to their slices. Returns the rows' extent, without stray times.
absl::StatusOr<Extent> WriteTracks(CollectedTrace& trace, const TrackPlan& plan,
                                   const RoleNames& role_names, SegmentWriter& writer);

}  // namespace tracectl
