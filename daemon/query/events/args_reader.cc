#include "daemon/query/events/args_reader.h"

#include <simdjson.h>

#include <algorithm>
#include <string_view>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "daemon/formats/json_repair.h"
#include "util/text/utf8.h"

namespace tracectl {

Details ArgsReader::DetailsOf(const FoundEvent& event) {
  return details_.Read(*event.strip.segment, event.row.ordinal);
}

void ArgsReader::AppendJson(const FoundEvent& event, std::string* out) {
  AppendCleanArgs(DetailsOf(event).args, out);
}

std::optional<std::string> ArgsReader::Json(const FoundEvent& event, absl::string_view key) {
  const std::optional<std::string> json = Value(event, key, Strings::kAsJson);
  if (!json) return std::nullopt;
  std::string compact(json->size() + simdjson::SIMDJSON_PADDING, ' ');
  size_t size = 0;
  if (simdjson::minify(json->data(), json->size(), compact.data(), size) != simdjson::SUCCESS) {
    return std::nullopt;
  }
  return compact.substr(0, size);
}

std::optional<std::string> ArgsReader::Text(const FoundEvent& event, absl::string_view key) {
  return Value(event, key, Strings::kAsText);
}

std::optional<std::string> ArgsReader::Value(const FoundEvent& event, absl::string_view key,
                                             Strings strings) {
  std::optional<std::string> value;
  Read(event, {key}, strings, [&](size_t, absl::string_view text) { value = std::string(text); });
  return value;
}

void ArgsReader::Read(const FoundEvent& event, absl::Span<const absl::string_view> keys,
                      Strings strings,
                      absl::FunctionRef<void(size_t key, absl::string_view value)> found) {
  // Most events lack a key, which shows without parsing unless it may be written with escapes.
  const absl::string_view args = DetailsOf(event).args;
  const auto is_in_args = [&](absl::string_view key) { return absl::StrContains(args, key); };
  if (std::ranges::none_of(keys, is_in_args) && !absl::StrContains(args, '\\')) return;
  json_.clear();
  AppendCleanArgs(args, &json_);
  json_.reserve(json_.size() + simdjson::SIMDJSON_PADDING);

  // This parser passes over the other values, so a number too large for a double does no harm.
  thread_local simdjson::ondemand::parser parser;
  auto document = parser.iterate(json_.data(), json_.size(), json_.capacity());
  size_t left = keys.size();
  for (auto field : document.get_object()) {
    std::string_view text;
    if (field.unescaped_key().get(text) != simdjson::SUCCESS) return;
    const size_t key =
        std::ranges::find(keys, absl::string_view(text.data(), text.size())) - keys.begin();
    if (key == keys.size()) continue;
    auto value = field.value();
    if (strings == Strings::kAsText && value.get_string().get(text) == simdjson::SUCCESS) {
      found(key, {text.data(), text.size()});
    } else if (simdjson::to_json_string(value).get(text) == simdjson::SUCCESS) {
      found(key, absl::StripAsciiWhitespace({text.data(), text.size()}));
    } else {
      return;
    }
    if (--left == 0) return;
  }
}

std::optional<int64_t> ArgsReader::Integer(const FoundEvent& event, absl::string_view key) {
  int64_t value = 0;
  if (absl::SimpleAtoi(Text(event, key).value_or(""), &value)) return value;
  return std::nullopt;
}

std::optional<double> ArgsReader::Number(const FoundEvent& event, absl::string_view key) {
  double value = 0;
  if (absl::SimpleAtod(Text(event, key).value_or(""), &value)) return value;
  return std::nullopt;
}

std::vector<std::string> ArgsReader::Lines(const FoundEvent& event, size_t max_bytes) {
  std::vector<std::string> lines;
  for (const auto line : absl::StrSplit(DetailsOf(event).lines, '\n', absl::SkipEmpty())) {
    lines.push_back(ValidUtf8Prefix(line, max_bytes));
    if (line.size() > max_bytes) lines.back() += "...";
  }
  return lines;
}

}  // namespace tracectl
