#pragma once

#include <string>

#include "absl/container/flat_hash_set.h"
#include "absl/status/statusor.h"
#include "clients/gui/fetch/calls.h"
#include "tracectl/v1/analysis.pb.h"
#include "tracectl/v1/sources.pb.h"

// What the least and greatest values of a viewport's buckets tell of counters, with no sample read.

namespace tracectl::gui {

// The keys of the listed counters that never change.
absl::StatusOr<absl::flat_hash_set<std::string>> FetchConstantCounters(
    CallScope& scope, const v1::Filter& filter, const v1::ListTracksResponse& listed);

// The first sample of the greatest value of `counter`, as ListTracks describes that.
absl::StatusOr<v1::Spot> FetchPeak(CallScope& scope, const v1::Track& counter);

}  // namespace tracectl::gui
