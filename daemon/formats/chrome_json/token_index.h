#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "absl/strings/string_view.h"

namespace tracectl {

// Finds where JSON's tokens start, with simdjson's first stage. Walking this index directly takes
// half the time of its On-Demand API, and needs no padded copy of the text. Not thread-safe; keep
// one per thread, because it reuses its buffers.
class TokenIndex {
 public:
  TokenIndex();
  ~TokenIndex();

  // The offset of each bracket, comma, colon, string and bare word, and then the size of `text`.
  // Empty if there is none, or if the text has invalid UTF-8, an unclosed string or a control byte
  // in a string. Checks no grammar. Lasts until the next call.
  std::span<const uint32_t> Find(absl::string_view text);

  // The content of a string token. Unset if it has an invalid escape.
  std::optional<std::string> Unescape(absl::string_view token);

 private:
  struct Parsers;
  const std::unique_ptr<Parsers> parsers_;
};

}  // namespace tracectl
