#include "util/text/units.h"

#include <cmath>
#include <cstdlib>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"

namespace tracectl {
namespace {

constexpr uint64_t kNsPerSecond = 1'000'000'000;

uint64_t Magnitude(int64_t value) { return value < 0 ? -static_cast<uint64_t>(value) : value; }

const char* SignOf(int64_t value) { return value < 0 ? "-" : ""; }

// Scales by 1,000 until three digits are enough. The first unit is whole.
std::string InThreeDigits(int64_t amount, std::initializer_list<const char*> units) {
  const auto* unit = units.begin();
  double value = Magnitude(amount);
  for (; value >= 999.5 && unit + 1 != units.end(); ++unit) value /= 1000;
  const int decimals = unit == units.begin() || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
  return absl::StrFormat("%s%.*f %s", SignOf(amount), decimals, value, *unit);
}

}  // namespace

std::string FormatDuration(int64_t duration_ns) {
  if (Magnitude(duration_ns) < 59'950'000'000) {
    return InThreeDigits(duration_ns, {"ns", "us", "ms", "s"});
  }
  const char* sign = SignOf(duration_ns);
  const uint64_t seconds = (Magnitude(duration_ns) + kNsPerSecond / 2) / kNsPerSecond;
  if (seconds < 3600) return absl::StrFormat("%s%dm %02ds", sign, seconds / 60, seconds % 60);
  const uint64_t minutes = (seconds + 30) / 60;
  if (minutes < 24 * 60) return absl::StrFormat("%s%dh %02dm", sign, minutes / 60, minutes % 60);
  const uint64_t hours = (minutes + 30) / 60;
  return absl::StrFormat("%s%dd %02dh", sign, hours / 24, hours % 24);
}

std::string FormatOffset(int64_t offset_ns, int decimals) {
  const uint64_t seconds = Magnitude(offset_ns) / kNsPerSecond;
  std::string text = SignOf(offset_ns);
  if (seconds >= 3600) {
    absl::StrAppendFormat(&text, "%dh%02dm%02d", seconds / 3600, seconds / 60 % 60, seconds % 60);
  } else if (seconds >= 60) {
    absl::StrAppendFormat(&text, "%dm%02d", seconds / 60, seconds % 60);
  } else {
    absl::StrAppend(&text, seconds);
  }
  if (decimals > 0) {
    text.append(absl::StrFormat(".%09d", Magnitude(offset_ns) % kNsPerSecond), 0, 1 + decimals);
  }
  return text + "s";
}

std::string FormatDateTime(int64_t unix_ns, int decimals, absl::TimeZone zone) {
  return absl::FormatTime(absl::StrCat("%Y-%m-%d %H:%M:%E", decimals, "S"),
                          absl::FromUnixNanos(unix_ns), zone);
}

std::string FormatBytes(int64_t bytes) {
  return InThreeDigits(bytes, {"B", "kB", "MB", "GB", "TB", "PB", "EB"});
}

std::string FormatCount(int64_t count) {
  std::string digits = absl::StrCat(Magnitude(count));
  for (int at = std::ssize(digits) - 3; at > 0; at -= 3) digits.insert(at, ",");
  return SignOf(count) + digits;
}

std::string FormatValue(double value) {
  const bool whole = std::abs(value) < 1e15 && value == std::trunc(value);
  return whole ? FormatCount(static_cast<int64_t>(value)) : absl::StrCat(value);
}

std::string FormatPercent(double part, double whole) {
  return absl::StrFormat("%.0f%%", whole == 0 ? 0 : 100 * part / whole);
}

std::string FormatChange(double before, double after) {
  return before == 0 ? "" : absl::StrFormat("%+.1f%%", 100 * (after - before) / before);
}

std::string CountOf(int64_t count, absl::string_view noun) {
  return absl::StrCat(FormatCount(count), " ", noun, count == 1 ? "" : "s");
}

}  // namespace tracectl
