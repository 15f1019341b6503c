#include "daemon/formats/log/text/printed_number.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"

namespace tracectl {
namespace {

absl::string_view TakeDigitRun(absl::string_view* text) {
  const absl::string_view digits =
      text->substr(0, std::ranges::find_if_not(*text, absl::ascii_isdigit) - text->begin());
  text->remove_prefix(digits.size());
  return digits;
}

absl::string_view WithoutWrappers(absl::string_view text) {
  if (absl::StartsWith(text, "np.") || absl::StartsWith(text, "tensor(")) {
    text.remove_prefix(std::min(text.find('('), text.size()));
  }
  return text.substr(std::min(text.find_first_not_of(" '\"[(+"), text.size()));
}

bool StartsWithThousands(absl::string_view text) {
  return absl::ConsumePrefix(&text, ",") && TakeDigitRun(&text).size() == 3;
}

std::optional<double> TakeDouble(absl::string_view* text) {
  double value = 0;
  const auto [end, error] = std::from_chars(text->begin(), text->end(), value);
  if (error != std::errc()) return std::nullopt;
  text->remove_prefix(end - text->begin());
  return value;
}

}  // namespace

std::optional<double> ParsePrintedNumber(absl::string_view text) {
  if (text.empty()) return std::nullopt;
  if (!absl::ascii_isdigit(text[0])) text = WithoutWrappers(text);
  absl::string_view rest = text;
  std::optional<double> value = TakeDouble(&rest);
  if (!value || rest.empty()) return value;

  if (StartsWithThousands(rest)) return ParsePrintedNumber(absl::StrReplaceAll(text, {{",", ""}}));
  while (absl::ConsumePrefix(&rest, ":")) {
    const std::optional<double> sixtieths = TakeDouble(&rest);
    if (!sixtieths) return std::nullopt;
    value = *value * 60 + *sixtieths;
  }
  if (rest.empty()) return value;
  // Neither "info", "0x1f", "1.2.3" nor "2024-06-20" is a number with a unit.
  if (!std::isfinite(*value) && absl::ascii_isalnum(rest[0])) return std::nullopt;
  return rest.size() > 1 && absl::StrContains("x.-", rest[0]) ? std::nullopt : value;
}

bool IsJsonNumber(absl::string_view text) {
  absl::ConsumePrefix(&text, "-");
  const absl::string_view whole = TakeDigitRun(&text);
  if (whole.empty() || (whole.size() > 1 && whole[0] == '0')) return false;
  if (absl::ConsumePrefix(&text, ".") && TakeDigitRun(&text).empty()) return false;
  if (absl::ConsumePrefix(&text, "e") || absl::ConsumePrefix(&text, "E")) {
    if (!absl::ConsumePrefix(&text, "-")) absl::ConsumePrefix(&text, "+");
    // More digits would overflow a reader's double; such text is a hash, as a rule.
    const size_t digits = TakeDigitRun(&text).size();
    if (digits == 0 || digits > 2) return false;
  }
  return text.empty();
}

}  // namespace tracectl
