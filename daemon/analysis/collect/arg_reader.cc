#include "daemon/analysis/collect/arg_reader.h"

#include <string_view>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "simdjson.h"
#include "util/text/utf8.h"

namespace tracectl {

struct ArgReader::Parser {
  simdjson::dom::parser json;
};

ArgReader::ArgReader() : parser_(std::make_unique<Parser>()) {}
ArgReader::~ArgReader() = default;

std::optional<std::string> ArgReader::Text(const FoundEvent& event, absl::string_view key) {
  const absl::string_view args = details_.Read(*event.strip.segment, event.row.ordinal).args;
  simdjson::dom::element value;
  if (args.find(key) == absl::string_view::npos ||
      parser_->json.parse(args.data(), args.size())[std::string_view(key.data(), key.size())].get(
          value) != simdjson::SUCCESS) {
    return std::nullopt;
  }
  std::string_view text;
  return value.get(text) == simdjson::SUCCESS ? std::string(text) : simdjson::minify(value);
}

std::optional<int64_t> ArgReader::Integer(const FoundEvent& event, absl::string_view key) {
  int64_t value = 0;
  if (absl::SimpleAtoi(Text(event, key).value_or(""), &value)) return value;
  return std::nullopt;
}

std::vector<std::string> ArgReader::Lines(const FoundEvent& event) {
  constexpr size_t kMostLineBytes = 1000;
  std::vector<std::string> lines;
  const Details details = details_.Read(*event.strip.segment, event.row.ordinal);
  for (const absl::string_view line : absl::StrSplit(details.lines, '\n', absl::SkipEmpty())) {
    lines.push_back(ToValidUtf8(Utf8Prefix(line, kMostLineBytes)));
  }
  return lines;
}

}  // namespace tracectl
