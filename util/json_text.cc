#include "util/json_text.h"

#include <charconv>
#include <cmath>

#include "absl/strings/str_cat.h"

namespace tracectl {

void AppendJsonString(absl::string_view text, std::string* out) {
  out->push_back('"');
  const char* copied = text.begin();
  for (const char* at = text.begin(); at != text.end(); ++at) {
    const auto byte = static_cast<unsigned char>(*at);
    if (byte >= 0x20 && byte != '"' && byte != '\\') continue;
    out->append(copied, at - copied);
    copied = at + 1;
    if (byte == '\n') {
      out->append("\\n");
    } else if (byte >= 0x20) {
      out->append({'\\', *at});
    } else {
      absl::StrAppend(out, "\\u", absl::Hex(byte, absl::kZeroPad4));
    }
  }
  out->append(copied, text.end() - copied);
  out->push_back('"');
}

void AppendJsonInteger(int64_t value, std::string* out) {
  char digits[24];
  out->append(digits, std::to_chars(digits, std::end(digits), value).ptr - digits);
}

void AppendJsonNumber(double value, std::string* out) {
  if (!std::isfinite(value)) {
    out->append("null");
    return;
  }
  char digits[32];
  out->append(digits, std::to_chars(digits, std::end(digits), value).ptr - digits);
}

}  // namespace tracectl
