#pragma once

#include <cstdint>
#include <optional>

#include "absl/time/time.h"

namespace tracectl {

// What a log's lines do not say about their own times. It may change from one call to the next.
struct LogContext {
  // The zone of stamps that name none, if the user set one.
  std::optional<absl::TimeZone> zone;
  // Their zone otherwise, unless the log shows another as it grows. Normally the daemon's own.
  absl::TimeZone default_zone = absl::UTCTimeZone();
  // When the file last changed. A stamp with no year gets the latest that is not after this.
  int64_t modified_ns = 0;
  // Set if the bytes were written just now. It dates the lines of a log that has no clock, and
  // lets the zone be measured.
  std::optional<int64_t> arrival_ns;
};

}  // namespace tracectl
