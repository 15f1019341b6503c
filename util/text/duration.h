#pragma once

#include <cstdint>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace tracectl {

// Parses a length of time such as "250us", "1.5s", "1h30m" or "2d" into exact nanoseconds.
absl::StatusOr<int64_t> ParseDurationNs(absl::string_view text);

}  // namespace tracectl
