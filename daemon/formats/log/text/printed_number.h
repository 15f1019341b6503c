#pragma once

#include <optional>

#include "absl/strings/string_view.h"

namespace tracectl {

// Reads a number as programs print it: 3.1E+00, 9,901, 37%, 169GiB, '0.5', [0.5], np.float64(0.5),
// nan, or 1:05:54 as seconds. A unit is ignored. Other text, such as N/A, gives nothing.
std::optional<double> ParsePrintedNumber(absl::string_view text);

// Whether JSON would read all of `text` as a number.
bool IsJsonNumber(absl::string_view text);

}  // namespace tracectl
