#include "util/text/decimal.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstring>
#include <limits>

#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"

namespace tracectl {
namespace {

template <typename Word>
uint64_t DigitBytes(const char* text) {
  Word word = 0;
  std::memcpy(&word, text, sizeof word);
  return word ^ static_cast<Word>(0x3030303030303030);
}

// The value of eight DigitBytes(), if all are digits. Each step joins neighbours: into twos, fours,
// eight.
std::optional<uint32_t> EightDigits(uint64_t word) {
  if ((word | (word + 0x0606060606060606)) & 0xF0F0F0F0F0F0F0F0) return std::nullopt;
  word = (word * 10 + (word >> 8)) & 0x00FF00FF00FF00FF;
  word = (word * 100 + (word >> 16)) & 0x0000FFFF0000FFFF;
  return static_cast<uint32_t>(word * 10'000 + (word >> 32));
}

// The digits of a number of 5 to 16 bytes that has three decimals, as nearly all times in traces
// do. It has no loop, whose end the processor would mispredict.
std::optional<int64_t> Thousandths(absl::string_view text) {
  const size_t size = text.size();
  const uint64_t last = size >= 8 ? DigitBytes<uint64_t>(text.end() - 8)
                                  : DigitBytes<uint32_t>(text.end() - 4) << 32 |
                                        DigitBytes<uint32_t>(text.begin()) << 8 * (8 - size);
  // The four digits before the point move up into its place.
  const auto low = EightDigits((last & 0xFFFFFF0000000000) | (last & 0xFFFFFFFF) << 8);
  const auto high =
      size > 8 ? EightDigits(DigitBytes<uint64_t>(text.begin()) << 8 * (16 - size)) : 0;
  if (!low || !high) return std::nullopt;
  return int64_t{*high} * 10'000'000 + *low;
}

// Moves the leading digits of `text` into `value`, which wraps if there are more than 19.
[[gnu::always_inline]] inline absl::string_view TakeDigits(absl::string_view& text,
                                                           uint64_t& value) {
  size_t size = 0;
  if (const auto eight =
          text.size() >= 8 ? EightDigits(DigitBytes<uint64_t>(text.data())) : std::nullopt) {
    value = value * 100'000'000 + *eight;
    size = 8;
  }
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

[[gnu::noinline]] std::optional<int64_t> AnyDecimal(absl::string_view text, int scale) {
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

}  // namespace

std::optional<int64_t> ParseDecimal(absl::string_view text, int scale) {
  if (scale == 3 && text.size() >= 5 && text.size() <= 16 && text.end()[-4] == '.') {
    if (const std::optional<int64_t> value = Thousandths(text)) return value;
  }
  return AnyDecimal(text, scale);
}

std::optional<double> ParseFiniteNumber(absl::string_view text) {
  // Byte counts are most of all samples, and this takes a third of the time.
  uint64_t whole = 0;
  if (absl::string_view rest = text; text.size() <= 15 && !TakeDigits(rest, whole).empty()) {
    if (rest.empty()) return static_cast<int64_t>(whole);
  }
  double value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc() || end != text.end() || !std::isfinite(value)) return std::nullopt;
  return value;
}

}  // namespace tracectl
