#include "daemon/formats/chrome_json/event_decoder.h"

#include <array>
#include <bit>
#include <cstring>
#include <deque>
#include <new>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/match.h"
#include "daemon/formats/chrome_json/json_tokens.h"
#include "util/text/decimal.h"

namespace tracectl {
namespace {

// How a token that starts with each byte changes the depth.
constexpr std::array<int8_t, 256> kNestingSteps = [] {
  std::array<int8_t, 256> steps = {};
  steps['{'] = steps['['] = 1;
  steps['}'] = steps[']'] = -1;
  return steps;
}();

// A value is skipped by counting brackets, so a torn one can run on into later events.
bool MayHoldEvent(absl::string_view container) {
  const void* brace = std::memchr(container.data() + 1, '{', container.size() - 1);
  if (brace == nullptr) return false;
  container.remove_prefix(static_cast<const char*>(brace) - container.data());
  return absl::StrContains(container, R"("ph")");
}

template <size_t kSize>
bool IsKey(absl::string_view token, const char (&quoted)[kSize]) {
  return token.size() == kSize - 1 && std::memcmp(token.data(), quoted, kSize - 1) == 0;
}

}  // namespace

// Walks the tokens of one text. Its methods return false if the text is malformed. They are inlined
// so that the position stays in a register, and each key gets branches of its own to predict.
class EventDecoder::Walk {
 public:
  // The last token is a closing brace, which stops every step but that over a container.
  Walk(EventDecoder& decoder, absl::string_view text, std::span<const uint32_t> tokens,
       bool known_valid)
      : decoder_(decoder),
        text_(text.data()),
        next_(tokens.data()),
        end_(&tokens.back()),
        known_valid_(known_valid),
        has_escapes_(absl::StrContains(text, '\\')) {}

  // Returns the offset of the token after the last whole event.
  [[gnu::always_inline]] size_t VisitEvents(uint64_t offset, TraceEventVisitor visit) {
    size_t decoded = 0;
    do {
      const uint32_t* const first = next_;
      TraceEvent event;
      event.offset = offset + *first;
      if (next_ == end_ || !ReadEvent(event) || next_[-1] - *first >= kMaxEventBytes) break;
      if (next_ - first > 2) visit(event);
      decoded = *next_;
    } while (next_ != end_ && Take(','));
    return decoded;
  }

 private:
  char Peek() const { return text_[*next_]; }

  [[gnu::always_inline]] bool Take(char mark) {
    if (Peek() != mark) return false;
    ++next_;
    return true;
  }

  [[gnu::always_inline]] absl::string_view TakeToken() {
    const char* const begin = text_ + next_[0];
    const char* end = text_ + next_[1];
    while (end[-1] <= ' ' && IsJsonSpace(end[-1])) --end;
    ++next_;
    return {begin, static_cast<size_t>(end - begin)};
  }

  // `read_value(key)` gets each key with its quotes, and must take the value.
  template <typename ReadValue>
  [[gnu::always_inline]] bool ReadObject(const ReadValue& read_value) {
    if (!Take('{')) return false;
    if (Take('}')) return true;
    do {
      if (Peek() != '"') return false;
      const absl::string_view key = TakeToken();
      if (!Take(':') || !read_value(key) || next_ == end_) return false;
    } while (Take(','));
    return Take('}');
  }

  [[gnu::always_inline]] bool ReadEvent(TraceEvent& event) {
    if (has_escapes_) decoder_.unescaped_.clear();
    const auto read_member = [&](absl::string_view key)
                                 __attribute__((always_inline)) { return ReadMember(key, event); };
    if (!ReadObject(read_member)) return false;
    // Goes back for the args, because `ph` and `name` may follow them.
    const bool args_are_data =
        event.phase == 'C' || event.phase == 'M' || event.name == kMemoryInstant;
    if (!args_are_data || event.args.empty() || event.args[0] != '{') return true;
    Walk args = *this;
    args.next_ = args_;
    return args.ReadFields(event);
  }

  [[gnu::always_inline]] bool ReadMember(absl::string_view key, TraceEvent& event) {
    absl::string_view text;
    if (IsKey(key, R"("ph")")) {
      if (!ReadText(text)) return false;
      event.phase = text.size() == 1 && text[0] != 0 ? text[0] : '?';
      return true;
    }
    if (IsKey(key, R"("cat")")) return ReadText(event.category);
    if (IsKey(key, R"("name")")) return ReadText(event.name);
    if (IsKey(key, R"("pid")")) return ReadText(event.pid);
    if (IsKey(key, R"("tid")")) return ReadText(event.tid);
    if (IsKey(key, R"("ts")")) return ReadTime(event.start_ns);
    if (IsKey(key, R"("dur")")) return ReadTime(event.dur_ns);
    if (IsKey(key, R"("args")")) {
      args_ = next_;
      if (!ReadRaw(text)) return false;
      const bool is_container = text[0] == '{' || text[0] == '[';
      event.args = (is_container ? next_ - args_ > 2 : text != "null") ? text : "";
      return true;
    }
    if (IsKey(key, R"("id2")") && Peek() == '{') {
      return ReadObject([&](absl::string_view scope) __attribute__((always_inline)) {
        event.id_is_local = IsKey(scope, R"("local")");
        return ReadText(event.id);
      });
    }
    if (!ReadText(text)) return false;
    if (IsKey(key, R"("id")")) event.id = text;
    if (IsKey(key, R"("bp")")) event.binds_enclosing = text == "e";
    if (IsKey(key, R"("role")")) event.role = text;
    if (IsKey(key, R"("lines")")) event.lines = text;
    return true;
  }

  [[gnu::always_inline]] bool ReadFields(TraceEvent& event) {
    std::vector<ArgField>& fields = decoder_.fields_;
    fields.clear();
    const bool whole = ReadObject([&](absl::string_view key) __attribute__((always_inline)) {
      ArgField& field = fields.emplace_back();
      return Unquote(key, field.key) && ReadText(field.value);
    });
    event.fields = fields;
    return whole;
  }

  [[gnu::always_inline]] bool ReadTime(std::optional<int64_t>& time_ns) {
    absl::string_view microseconds;
    if (!ReadText(microseconds)) return false;
    time_ns = ParseDecimal(microseconds, 3);
    return true;
  }

  // A string's content, nothing for null, and anything else as written.
  [[gnu::always_inline]] bool ReadText(absl::string_view& text) {
    if (Peek() == '"') return Unquote(TakeToken(), text);
    if (!ReadRaw(text)) return false;
    if (text == "null") text = "";
    return true;
  }

  // The value as written.
  [[gnu::always_inline]] bool ReadRaw(absl::string_view& text) {
    const char first = Peek();
    if (first == '{' || first == '[') return SkipContainer(text);
    text = TakeToken();
    return first != ',' && first != ':' && first != '}' && first != ']';
  }

  [[gnu::always_inline]] bool SkipContainer(absl::string_view& text) {
    const char* const begin = text_ + *next_;
    int depth = 0;
    const auto closes = [&]() __attribute__((always_inline)) {
      depth += kNestingSteps[static_cast<uint8_t>(text_[*next_++])];
      return depth == 0;
    };
    for (bool closed = false; !closed;) {
      if (next_ == end_) return false;
      closed = closes() ||
               // NOLINTNEXTLINE(misc-redundant-expression): each call takes a token.
               (end_ - next_ >= 5 && (closes() || closes() || closes() || closes() || closes()));
    }
    text = {begin, static_cast<size_t>(text_ + next_[-1] + 1 - begin)};
    return known_valid_ || !MayHoldEvent(text);
  }

  [[gnu::always_inline]] bool Unquote(absl::string_view token, absl::string_view& text) {
    text = {token.data() + 1, token.size() - 2};
    return !has_escapes_ || !absl::StrContains(text, '\\') || decoder_.Unescape(token, text);
  }

  EventDecoder& decoder_;
  const char* text_;
  const uint32_t* next_;
  const uint32_t* end_;
  const uint32_t* args_ = nullptr;  // Where the current event's are.
  bool known_valid_;
  bool has_escapes_;
};

size_t EventDecoder::Decode(absl::string_view text, uint64_t offset, bool known_valid,
                            TraceEventVisitor visit) {
  // simdjson takes NULs for part of a number, but they mark a lost write.
  if (absl::StrContains(text, '\0')) return 0;
  std::span<const uint32_t> tokens = FindTokens(text);
  while (tokens.size() > 1 && text[tokens.end()[-2]] != '}')
    tokens = tokens.first(tokens.size() - 1);
  if (tokens.size() <= 1) return 0;
  return Walk(*this, text, tokens, known_valid).VisitEvents(offset, visit);
}

// The offset of each bracket, comma, colon, string and bare word, and then the size of `text`.
// Empty if the text has invalid UTF-8, an unclosed string or a control byte in a string.
std::span<const uint32_t> EventDecoder::FindTokens(absl::string_view text) {
  if (tokens_.capacity() <= text.size() && tokens_.allocate(std::bit_ceil(text.size() + 1))) {
    throw std::bad_alloc();
  }
  auto& stage = *tokens_.implementation;
  if (stage.stage1(reinterpret_cast<const uint8_t*>(text.data()), text.size(),
                   simdjson::stage1_mode::regular)) {
    return {};
  }
  stage.structural_indexes[stage.n_structural_indexes] = text.size();
  return {stage.structural_indexes.get(), stage.n_structural_indexes + 1};
}

bool EventDecoder::Unescape(absl::string_view token, absl::string_view& text) {
  std::string_view content;
  if (strings_.parse(token.data(), token.size()).get(content)) return false;
  text = unescaped_.emplace_back(content);
  return true;
}

}  // namespace tracectl
