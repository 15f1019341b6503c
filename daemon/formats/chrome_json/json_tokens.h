#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "absl/strings/string_view.h"

// Where JSON's tokens end, for the code that reads text which simdjson refuses or never checks.

namespace tracectl {

inline bool IsJsonSpace(char c) { return c == ' ' || c == '\n' || c == '\r' || c == '\t'; }

// The first position from `at` on that holds no white space, or the size of `text`.
inline size_t SkipJsonSpace(absl::string_view text, size_t at) {
  while (at < text.size() && IsJsonSpace(text[at])) ++at;
  return at;
}

// The first quote, backslash, control byte or non-ASCII byte from `at` on, or `end`.
[[gnu::always_inline]] inline const char* SkipPlainText(const char* at, const char* end) {
  static_assert(std::endian::native == std::endian::little);
  constexpr uint64_t kOnes = 0x0101010101010101;
  for (uint64_t word = 0; end - at >= 8; at += 8) {
    std::memcpy(&word, at, 8);
    // Subtracting sets the top bit of the first byte that is smaller.
    const uint64_t marks = ((word ^ kOnes * '"') - kOnes) | ((word ^ kOnes * '\\') - kOnes) |
                           (word - kOnes * ' ') | word;
    if (const uint64_t tops = marks & kOnes * 0x80) return at + std::countr_zero(tops) / 8;
  }
  const auto is_plain = [](uint8_t c) { return c != '"' && c != '\\' && c >= 32 && c < 128; };
  while (at != end && is_plain(*at)) ++at;
  return at;
}

// Where the valid number, null, true or false at `at` ends; null if there is none. The text must go
// on to a byte that can be part of none.
[[gnu::always_inline]] inline const char* SkipScalar(const char* at) {
  const auto skip_digits = [&] {
    const char* const first = at;
    while (*at >= '0' && *at <= '9') ++at;
    return at != first;
  };
  if (*at >= 'a') {
    const char* word = *at == 'n' ? "null" : *at == 't' ? "true" : "false";
    for (; *word != 0 && *word == *at; ++word) ++at;
    return *word == 0 ? at : nullptr;
  }
  if (*at == '-') ++at;
  if (*at == '0') {
    ++at;
  } else if (!skip_digits()) {
    return nullptr;
  }
  if (*at == '.') {
    ++at;
    if (!skip_digits()) return nullptr;
  }
  if (*at != 'e' && *at != 'E') return at;
  at += at[1] == '+' || at[1] == '-' ? 2 : 1;
  return skip_digits() ? at : nullptr;
}

}  // namespace tracectl
