#include "util/text/byte_size.h"

#include <cmath>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"

namespace tracectl {

absl::StatusOr<uint64_t> ParseByteSize(absl::string_view text) {
  if (text == "0") return 0;
  const absl::string_view digits = text.substr(0, text.find_first_not_of("0123456789."));
  const std::string unit =
      absl::AsciiStrToLower(absl::StripAsciiWhitespace(text.substr(digits.size())));
  const size_t power = unit.empty() ? std::string::npos : absl::string_view("bkmgt").find(unit[0]);
  const std::string suffix = unit.empty() ? "" : unit.substr(1);
  double number = 0;
  if (absl::SimpleAtod(digits, &number) && power != std::string::npos &&
      (suffix.empty() || (power > 0 && (suffix == "b" || suffix == "i" || suffix == "ib")))) {
    const double bytes = number * std::pow(suffix == "b" ? 1000 : 1024, power);
    if (bytes < 0x1p63) return std::llround(bytes);
  }
  return absl::InvalidArgumentError(
      absl::StrCat("'", text, "' is not a size; write one such as 500MB or 10GiB"));
}

}  // namespace tracectl
