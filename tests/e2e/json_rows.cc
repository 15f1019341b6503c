#include "tests/e2e/json_rows.h"

#include <string_view>

#include "absl/strings/str_split.h"
#include "gtest/gtest.h"
#include "simdjson.h"

namespace tracectl {

std::vector<JsonRow> ParseJsonRows(absl::string_view jsonl) {
  std::vector<absl::string_view> lines = absl::StrSplit(jsonl, '\n');
  lines.pop_back();
  simdjson::dom::parser parser;
  std::vector<JsonRow> rows;
  for (const absl::string_view line : lines) {
    simdjson::dom::object object;
    if (const auto error = parser.parse(line.data(), line.size()).get(object)) {
      ADD_FAILURE() << error << ": " << line;
      continue;
    }
    JsonRow& row = rows.emplace_back();
    for (const auto [key, value] : object) {
      row[std::string(key)] =
          value.is_string() ? std::string(std::string_view(value)) : simdjson::minify(value);
    }
  }
  return rows;
}

std::vector<JsonRow> TracectlRows(const Arguments& arguments, const ProcessOptions& options) {
  return ParseJsonRows(TracectlOutput(arguments + Arguments{"--format", "jsonl"}, options));
}

std::vector<std::string> ValuesOf(const std::vector<JsonRow>& rows, const std::string& key) {
  std::vector<std::string> values;
  values.reserve(rows.size());
  for (const JsonRow& row : rows) values.push_back(row.contains(key) ? row.at(key) : "(absent)");
  return values;
}

}  // namespace tracectl
