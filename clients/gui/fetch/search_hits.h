#pragma once

#include <cstdint>
#include <map>

#include "absl/status/statusor.h"
#include "clients/gui/fetch/aligned_request.h"
#include "clients/gui/fetch/calls.h"
#include "tracectl/v1/events.pb.h"

namespace tracectl::gui {

// For each bucket that has any hits: where it starts on the axis, and how many.
using SearchHits = std::map<int64_t, uint64_t>;

absl::StatusOr<SearchHits> FetchSearchHits(CallScope& scope,
                                           const AlignedRequest<v1::CountRequest>& asked);

}  // namespace tracectl::gui
