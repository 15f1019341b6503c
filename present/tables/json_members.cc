#include "present/tables/json_members.h"

#include "util/text/json_text.h"

namespace tracectl {

JsonMembers::JsonMembers(absl::Span<const OutputColumn> columns) {
  for (size_t i = 0; i < columns.size(); ++i) {
    if (columns[i].key.empty()) continue;
    std::string prefix = members_.empty() ? "" : ",";
    AppendJsonString(columns[i].key, &prefix);
    members_.push_back({i, prefix + ":", columns[i].type == ColumnType::kJson});
  }
}

void JsonMembers::Append(absl::Span<const Cell> cells, std::string* out) const {
  for (const Member& member : members_) {
    out->append(member.prefix);
    const auto* text = std::get_if<absl::string_view>(&cells[member.column].value);
    if (text == nullptr) {
      AppendJsonScalar(cells[member.column], out);
    } else if (member.is_json) {
      out->append(text->data(), text->size());
    } else {
      AppendJsonString(*text, out);
    }
  }
}

std::string JsonMembers::Object(absl::Span<const Cell> cells) const {
  std::string object = "{";
  Append(cells, &object);
  return object + "}";
}

void AppendJsonScalar(const Cell& cell, std::string* out) {
  if (const auto* integer = std::get_if<int64_t>(&cell.value)) {
    AppendJsonInteger(*integer, out);
  } else if (const auto* number = std::get_if<double>(&cell.value)) {
    AppendJsonNumber(*number, out);
  } else if (const auto* truth = std::get_if<bool>(&cell.value)) {
    out->append(*truth ? "true" : "false");
  } else {
    out->append("null");
  }
}

std::string JsonArrayOfStrings(const google::protobuf::RepeatedPtrField<std::string>& texts) {
  std::vector<std::string> values;
  for (const std::string& text : texts) AppendJsonString(text, &values.emplace_back());
  return JsonArray(values);
}

}  // namespace tracectl
