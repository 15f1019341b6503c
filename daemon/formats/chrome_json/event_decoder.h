#pragma once

#include <simdjson.h>

#include <cstddef>
#include <cstdint>
#include <deque>
#include <span>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "daemon/formats/chrome_json/trace_event.h"

namespace tracectl {

// Decodes well-formed events from the tokens that simdjson's first stage finds. Walking those takes
// half the time of its On-Demand API, and needs no padded copy of the text. Not thread-safe; keep
// one per thread, because it reuses its buffers.
class EventDecoder {
 public:
  // `text` lies at `offset` and holds events with commas between them. Visits each but `{}`, up
  // to the first that is malformed, and returns how many bytes that took. Invalid UTF-8, a control
  // byte or an unclosed string anywhere in the text stops it before the first.
  // Unless the text is `known_valid`, so does an event that seems to hold another: it may be torn.
  size_t Decode(absl::string_view text, uint64_t offset, bool known_valid, TraceEventVisitor visit);

 private:
  class Walk;

  std::span<const uint32_t> FindTokens(absl::string_view text);
  bool Unescape(absl::string_view token, absl::string_view& text);

  simdjson::dom::parser tokens_;
  simdjson::dom::parser strings_;
  // What the current event points to.
  std::vector<ArgField> fields_;
  std::deque<std::string> unescaped_;
};

}  // namespace tracectl
