#include "util/text/json_text.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstring>

#include "absl/strings/str_cat.h"

namespace tracectl {
namespace {

bool NeedsEscape(unsigned char byte) { return byte < 0x20 || byte == '"' || byte == '\\'; }

// Subtracting sets the top bit of the first byte that is smaller.
bool AnyNeedsEscape(absl::string_view text) {
  constexpr uint64_t kOnes = 0x0101010101010101;
  if (text.size() < sizeof kOnes) return std::ranges::any_of(text, NeedsEscape);
  uint64_t marks = 0;
  const auto mark = [&](const char* at) {
    uint64_t word = 0;
    std::memcpy(&word, at, sizeof word);
    marks |=
        (((word ^ kOnes * '"') - kOnes) | ((word ^ kOnes * '\\') - kOnes) | (word - kOnes * ' ')) &
        ~word;
  };
  const char* const last = text.end() - sizeof kOnes;
  for (const char* at = text.begin(); at < last; at += sizeof kOnes) mark(at);
  mark(last);
  return (marks & kOnes * 0x80) != 0;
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
  const absl::AlphaNum digits(value);
  out->append(digits.data(), digits.size());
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
