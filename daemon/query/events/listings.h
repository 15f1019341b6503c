#pragma once

#include <cstdint>
#include <optional>

#include "absl/status/statusor.h"
#include "daemon/query/filter/selection.h"
#include "tracectl/v1/sources.pb.h"
#include "util/cancellation.h"

// What there is: runs, sources and tracks. The last three functions also merge the listings of
// several nodes.

namespace tracectl {

// Only counts those that have not changed since the snapshot of version `since`, if that is set.
v1::ListSourcesResponse ListSources(const Selection& selection,
                                    std::optional<uint64_t> since = std::nullopt);
absl::StatusOr<v1::ListTracksResponse> ListTracks(const Selection& selection,
                                                  const Cancellation& cancellation);

// Groups sources into their runs.
v1::ListRunsResponse RunsOf(const v1::ListSourcesResponse& sources);
void SortSources(v1::ListSourcesResponse* response);
// Keeps the order of each source's tracks.
void SortTracks(v1::ListTracksResponse* response);

}  // namespace tracectl
