#pragma once

#include <cstdint>
#include <optional>

#include "absl/strings/string_view.h"

namespace tracectl {

// Returns the decimal number in `text` times 10^scale, rounded to the nearest integer with halves
// away from zero. It is exact: no digit passes through a double. The text may have a sign, a
// fraction and an exponent. Unset if it is no number or the result does not fit.
std::optional<int64_t> ParseDecimal(absl::string_view text, int scale);

// Unset for anything but a finite number.
std::optional<double> ParseFiniteNumber(absl::string_view text);

}  // namespace tracectl
