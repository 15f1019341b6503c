#pragma once

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "tracectl/v1/common.pb.h"

namespace tracectl {

// Parses a point in time:
//   1.5s                    after the first event
//   -5m                     before the last
//   @1711964646000000000    nanoseconds since the Unix epoch
//   2024-04-01T09:44:06.5Z  ISO 8601, in `zone` unless it has an offset
absl::StatusOr<v1::TimePoint> ParseTimePoint(absl::string_view text, absl::TimeZone zone);

// Parses "A..B", where either point may be left out.
absl::StatusOr<v1::Range> ParseRange(absl::string_view text, absl::TimeZone zone);

}  // namespace tracectl
