#pragma once

#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/types/span.h"
#include "google/protobuf/repeated_ptr_field.h"
#include "present/tables/table.h"

namespace tracectl {

// Writes cells as the members of a JSON object, without its braces.
class JsonMembers {
 public:
  explicit JsonMembers(absl::Span<const OutputColumn> columns);

  // `cells` has one for each column.
  void Append(absl::Span<const Cell> cells, std::string* out) const;

  // The whole object, for a kJson cell.
  std::string Object(absl::Span<const Cell> cells) const;

 private:
  struct Member {
    size_t column;
    std::string prefix;  // ,"key":
    bool is_json;
  };

  std::vector<Member> members_;
};

// Appends a cell that holds no text as JSON writes it.
void AppendJsonScalar(const Cell& cell, std::string* out);

// A JSON array, for a kJson cell.
std::string JsonArrayOfStrings(const google::protobuf::RepeatedPtrField<std::string>& texts);
std::string JsonArray(const auto& json_values) {
  return absl::StrCat("[", absl::StrJoin(json_values, ","), "]");
}

}  // namespace tracectl
