#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"

namespace tracectl {

// Parses "0-3,8" into 0, 1, 2, 3, 8.
absl::StatusOr<std::vector<int32_t>> ParseRanks(absl::string_view text);

// The reverse, for sorted ranks.
std::string FormatRanks(absl::Span<const int32_t> ranks);

}  // namespace tracectl
