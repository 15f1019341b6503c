#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"

namespace tracectl {

// Unset unless `text` is a whole number that is not negative.
std::optional<int32_t> ParseRank(absl::string_view text);

// Parses "0-3,8" into 0, 1, 2, 3, 8.
absl::StatusOr<std::vector<int32_t>> ParseRanks(absl::string_view text);

// The reverse, for sorted ranks.
std::string FormatRanks(absl::Span<const int32_t> ranks);

}  // namespace tracectl
