#include "daemon/formats/chrome_json/decimal.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"

namespace tracectl {
namespace {

// Moves the leading digits of `text` into `value`, which wraps if there are more than 19.
absl::string_view TakeDigits(absl::string_view& text, uint64_t& value) {
  size_t size = 0;
  for (; size < text.size(); ++size) {
    const uint8_t digit = text[size] - '0';
    if (digit > 9) break;
    value = value * 10 + digit;
  }
  const absl::string_view digits(text.data(), size);
  text.remove_prefix(size);
  return digits;
}

// The first `places` digits of `whole`, `fraction` and endless zeros, rounded by the next.
std::optional<uint64_t> RoundDigits(absl::string_view whole, absl::string_view fraction,
                                    int64_t places) {
  const size_t size = whole.size() + fraction.size();
  const auto digit = [&](size_t i) {
    return i >= size ? 0 : (i < whole.size() ? whole[i] : fraction[i - whole.size()]) - '0';
  };
  if (places < 0) return 0;
  uint64_t value = 0;
  // Twenty more zeros overflow anything but 0.
  for (size_t i = 0; i < std::min<size_t>(places, size + 20); ++i) {
    if (value > std::numeric_limits<int64_t>::max() / 10) return std::nullopt;
    value = value * 10 + digit(i);
  }
  return value + (digit(places) >= 5);
}

}  // namespace

std::optional<int64_t> ParseDecimal(absl::string_view text, int scale) {
  const bool negative = absl::ConsumePrefix(&text, "-");
  uint64_t value = 0;
  const absl::string_view whole = TakeDigits(text, value);
  const absl::string_view fraction = absl::ConsumePrefix(&text, ".") ? TakeDigits(text, value) : "";
  if (whole.empty() && fraction.empty()) return std::nullopt;

  if (text.empty() && std::ssize(fraction) <= scale && whole.size() + scale <= 19) {
    for (int i = fraction.size(); i < scale; ++i) value *= 10;
  } else {
    int32_t exponent = 0;
    if (!text.empty() &&
        ((text[0] != 'e' && text[0] != 'E') || !absl::SimpleAtoi(text.substr(1), &exponent))) {
      return std::nullopt;
    }
    const auto rounded = RoundDigits(whole, fraction, std::ssize(whole) + scale + exponent);
    if (!rounded) return std::nullopt;
    value = *rounded;
  }
  if (value > std::numeric_limits<int64_t>::max()) return std::nullopt;
  return negative ? -static_cast<int64_t>(value) : static_cast<int64_t>(value);
}

std::optional<double> ParseFiniteNumber(absl::string_view text) {
  double value = 0;
  if (!absl::SimpleAtod(text, &value) || !std::isfinite(value)) return std::nullopt;
  return value;
}

}  // namespace tracectl
