#include "daemon/formats/chrome_json/token_index.h"

#include <simdjson.h>

#include <bit>
#include <new>
#include <string_view>

namespace tracectl {

struct TokenIndex::Parsers {
  simdjson::dom::parser tokens;
  simdjson::dom::parser strings;
};

TokenIndex::TokenIndex() : parsers_(std::make_unique<Parsers>()) {}
TokenIndex::~TokenIndex() = default;

std::span<const uint32_t> TokenIndex::Find(absl::string_view text) {
  simdjson::dom::parser& parser = parsers_->tokens;
  if (parser.capacity() <= text.size() && parser.allocate(std::bit_ceil(text.size() + 1))) {
    throw std::bad_alloc();
  }
  auto& stage = *parser.implementation;
  if (stage.stage1(reinterpret_cast<const uint8_t*>(text.data()), text.size(),
                   simdjson::stage1_mode::regular)) {
    return {};
  }
  stage.structural_indexes[stage.n_structural_indexes] = text.size();
  return {stage.structural_indexes.get(), stage.n_structural_indexes + 1};
}

std::optional<std::string> TokenIndex::Unescape(absl::string_view token) {
  std::string_view content;
  if (parsers_->strings.parse(token.data(), token.size()).get(content)) return std::nullopt;
  return std::string(content);
}

}  // namespace tracectl
