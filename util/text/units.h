#pragma once

#include <cstdint>
#include <string>

#include "absl/strings/string_view.h"
#include "absl/time/time.h"

namespace tracectl {

// Quantities as people read them. All of the text is ASCII.

// To three digits, and from a minute up in two units: "850 ns", "12.3 us", "1.50 s", "2m 05s",
// "3h 20m", "2d 04h".
std::string FormatDuration(int64_t duration_ns);

// A time since some origin, cut to `decimals` (0 to 9) of a second, in the form that --range reads:
// "1.500000s", "2m05.250s", "1h00m03s".
std::string FormatOffset(int64_t offset_ns, int decimals);

// "2024-04-01 09:44:06.500", cut to `decimals` (0 to 9) of a second.
std::string FormatDateTime(int64_t unix_ns, int decimals, absl::TimeZone zone);

// To three digits, in powers of 1,000: "512 B", "1.50 MB".
std::string FormatBytes(int64_t bytes);

// "1,234,567".
std::string FormatCount(int64_t count);

// A counter's value: whole numbers as counts, others to six digits.
std::string FormatValue(double value);

// "13%", and "0%" if `whole` is 0.
std::string FormatPercent(double part, double whole);

// From one amount to another: "+12.5%". Empty if `before` is 0.
std::string FormatChange(double before, double after);

// "1 file", "1,200 files".
std::string CountOf(int64_t count, absl::string_view noun);

}  // namespace tracectl
