#include "util/json_text.h"

#include <charconv>
#include <cmath>

#include "absl/strings/str_cat.h"

namespace tracectl {
namespace {

bool NeedsEscape(unsigned char byte) { return byte < 0x20 || byte == '"' || byte == '\\'; }

// With no early exit, this compiles to vector instructions.
bool AnyNeedsEscape(absl::string_view text) {
  unsigned char any = 0;
  for (const char byte : text) any |= NeedsEscape(byte);
  return any != 0;
}

}  // namespace

void AppendJsonString(absl::string_view text, std::string* out) {
  out->push_back('"');
  const char* copied = text.begin();
  for (const char* at = AnyNeedsEscape(text) ? text.begin() : text.end(); at != text.end(); ++at) {
    const auto byte = static_cast<unsigned char>(*at);
    if (!NeedsEscape(byte)) continue;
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
