#include "daemon/formats/chrome_json/event_decoder.h"

#include <simdjson.h>

#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/match.h"
#include "daemon/formats/chrome_json/decimal.h"
#include "daemon/formats/chrome_json/json_tokens.h"

namespace tracectl {
namespace {

namespace ondemand = simdjson::ondemand;

absl::string_view WithoutTrailingSpace(std::string_view text) {
  while (!text.empty() && static_cast<uint8_t>(text.back()) <= ' ') text.remove_suffix(1);
  return {text.data(), text.size()};
}

// `key` points past its opening quote, and into padded text.
template <size_t kSize>
bool IsKey(const char* key, const char (&name)[kSize]) {
  return std::memcmp(key, name, kSize - 1) == 0 && key[kSize - 1] == '"';
}

// simdjson skips a value by counting brackets, so a torn one can run on into later events.
bool MayHoldEvent(absl::string_view container) {
  const size_t brace = container.find('{', 1);
  return brace != absl::string_view::npos && absl::StrContains(container.substr(brace), "\"ph\"");
}

template <typename Container>
[[gnu::always_inline]] inline bool SkipContainer(simdjson::simdjson_result<Container> container,
                                                 std::string_view& text) {
  return !container.error() && !container.value_unsafe().raw_json().get(text);
}

bool HasContent(absl::string_view value) {
  if (value[0] != '{' && value[0] != '[') return value != "null";
  return SkipJsonSpace(value, 1) + 1 < value.size();
}

}  // namespace

// Its methods return false if the text is malformed. They are inlined so that simdjson's iterator
// stays in registers, and each key gets branches of its own to predict.
class EventDecoder::Impl {
 public:
  size_t Decode(absl::string_view text, uint64_t offset, bool known_valid,
                TraceEventVisitor visit) {
    // simdjson takes NULs for part of a number, but they mark a lost write.
    if (absl::StrContains(text, '\0')) return 0;
    known_valid_ = known_valid;
    has_escapes_ = absl::StrContains(text, '\\');
    padded_.assign("[").append(text.data(), text.size()).append("]");
    padded_.append(simdjson::SIMDJSON_PADDING, ' ');
    const char* const begin = &padded_[1];

    ondemand::document document;
    ondemand::array events;
    if (parser_.iterate(padded_.data(), text.size() + 2, padded_.size()).get(document) ||
        document.get_array().get(events)) {
      return 0;
    }
    const auto locate = [&](const char*& token) { return !document.current_location().get(token); };
    const char* decoded = begin;
    for (auto element : events) {
      TraceEvent event;
      ondemand::object object;
      const char* start = nullptr;
      const char* end = nullptr;
      if (element.error() || !locate(start) || element.get_object().get(object) ||
          !ReadEvent(object, event) || !locate(end) || end > start + kMaxEventBytes ||
          !ReadFields(object, event)) {
        break;
      }
      event.offset = offset + (start - begin);
      if (event.phase != 0 || HasContent(WithoutTrailingSpace({start, end}))) visit(event);
      decoded = end;
    }
    return decoded - begin;
  }

 private:
  [[gnu::always_inline]] bool ReadEvent(ondemand::object& object, TraceEvent& event) {
    for (auto member : object) {
      if (member.error()) return false;
      ondemand::field& field = member.value_unsafe();
      if (!ReadMember(field.key().raw(), field.value(), event)) return false;
    }
    return true;
  }

  [[gnu::always_inline]] bool ReadMember(const char* key, ondemand::value& value,
                                         TraceEvent& event) {
    absl::string_view text;
    if (IsKey(key, "ph")) {
      if (!ReadText(value, text)) return false;
      event.phase = text.size() == 1 && text[0] != 0 ? text[0] : '?';
      return true;
    }
    if (IsKey(key, "name")) return ReadText(value, event.name);
    if (IsKey(key, "cat")) return ReadText(value, event.category);
    if (IsKey(key, "pid")) return ReadText(value, event.pid);
    if (IsKey(key, "tid")) return ReadText(value, event.tid);
    if (IsKey(key, "ts")) return ReadTime(value, event.start_ns);
    if (IsKey(key, "dur")) return ReadTime(value, event.dur_ns);
    if (IsKey(key, "args")) {
      if (!ReadRaw(value, text)) return false;
      event.args = HasContent(text) ? text : "";
      return true;
    }
    if (IsKey(key, "id2") && value.raw_json_token()[0] == '{') return ReadScopedId(value, event);
    if (!ReadText(value, text)) return false;
    if (IsKey(key, "id")) event.id = text;
    if (IsKey(key, "bp")) event.binds_enclosing = text == "e";
    return true;
  }

  [[gnu::always_inline]] bool ReadTime(ondemand::value& value, std::optional<int64_t>& time_ns) {
    absl::string_view microseconds;
    if (!ReadText(value, microseconds)) return false;
    time_ns = ParseDecimal(microseconds, 3);
    return true;
  }

  [[gnu::always_inline]] bool ReadScopedId(ondemand::value& value, TraceEvent& event) {
    for (auto member : value.get_object()) {
      if (member.error()) return false;
      ondemand::field& field = member.value_unsafe();
      event.id_is_local = IsKey(field.key().raw(), "local");
      if (!ReadText(field.value(), event.id)) return false;
    }
    return true;
  }

  // The value as written.
  [[gnu::always_inline]] bool ReadRaw(ondemand::value& value, absl::string_view& text) {
    std::string_view raw = value.raw_json_token();
    const char first = raw[0];
    if (first == ',' || first == ':' || first == '}' || first == ']') return false;
    if (first == '{' && !SkipContainer(value.get_object(), raw)) return false;
    if (first == '[' && !SkipContainer(value.get_array(), raw)) return false;
    text = WithoutTrailingSpace(raw);
    if (first != '{' && first != '[') return !text.empty();
    return known_valid_ || !MayHoldEvent(text);
  }

  // A string's content, nothing for null, and anything else as written.
  [[gnu::always_inline]] bool ReadText(ondemand::value& value, absl::string_view& text) {
    const absl::string_view token = WithoutTrailingSpace(value.raw_json_token());
    if (token.empty()) return false;
    if (token[0] != '"') {
      if (!ReadRaw(value, text)) return false;
      if (text == "null") text = "";
      return true;
    }
    if (has_escapes_ && absl::StrContains(token, '\\')) {
      std::string_view decoded;
      if (value.get_string().get(decoded)) return false;
      text = {decoded.data(), decoded.size()};
      return true;
    }
    text = {token.data() + 1, token.size() - 2};
    return !value.get_raw_json_string().error();
  }

  // Goes back for the args, because `ph` and `name` may follow them.
  [[gnu::always_inline]] bool ReadFields(ondemand::object& object, TraceEvent& event) {
    const bool wanted = event.phase == 'C' || event.phase == 'M' || event.name == kMemoryInstant;
    if (!wanted || event.args.empty() || event.args[0] != '{') return true;
    fields_.clear();
    if (object.reset().error()) return false;
    for (auto member : object) {
      if (member.error()) return false;
      ondemand::value& value = member.value_unsafe().value();
      if (value.raw_json_token().data() == event.args.data() && !ReadArgs(value)) return false;
    }
    event.fields = fields_;
    return true;
  }

  [[gnu::always_inline]] bool ReadArgs(ondemand::value& args) {
    for (auto member : args.get_object()) {
      if (member.error()) return false;
      ondemand::field& field = member.value_unsafe();
      std::string_view key;
      absl::string_view value;
      if (field.unescaped_key().get(key) || !ReadText(field.value(), value)) return false;
      fields_.push_back({{key.data(), key.size()}, value});
    }
    return true;
  }

  ondemand::parser parser_;
  std::string padded_;
  std::vector<ArgField> fields_;
  bool known_valid_ = false;
  bool has_escapes_ = false;
};

EventDecoder::EventDecoder() : impl_(std::make_unique<Impl>()) {}
EventDecoder::~EventDecoder() = default;

size_t EventDecoder::Decode(absl::string_view text, uint64_t offset, bool known_valid,
                            TraceEventVisitor visit) {
  return impl_->Decode(text, offset, known_valid, visit);
}

}  // namespace tracectl
