#include "daemon/formats/syntax/yaml_mapping.h"

#include <algorithm>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "util/status_macros.h"
#include "util/text/utf8.h"

namespace tracectl {

absl::Status YamlError(const YAML::Mark& mark, absl::string_view message) {
  return absl::InvalidArgumentError(absl::StrCat(
      std::max(mark.line, 0) + 1, ":", std::max(mark.column, 0) + 1, ": ", ToValidUtf8(message)));
}

absl::Status YamlError(const YAML::Node& node, absl::string_view message, size_t offset) {
  YAML::Mark mark = node.Mark();
  const bool is_quoted = node.Tag() == "!";
  if (offset > 0) mark.column += static_cast<int>(offset) + is_quoted;
  return YamlError(mark, message);
}

absl::StatusOr<std::string> YamlText(const YAML::Node& node) {
  if (!node.IsScalar()) {
    return YamlError(node, "expected text; put it in single quotes if it starts with '{' or '['");
  }
  if (ToValidUtf8(node.Scalar()) != node.Scalar()) {
    return YamlError(node, "this text is not UTF-8; save the file in that encoding");
  }
  return node.Scalar();
}

absl::StatusOr<bool> YamlBoolean(const YAML::Node& node) {
  bool value = false;
  if (!absl::SimpleAtob(node.Scalar(), &value)) return YamlError(node, "expected true or false");
  return value;
}

absl::StatusOr<Pattern> YamlPattern(const YAML::Node& node) {
  ASSIGN_OR_RETURN(const std::string source, YamlText(node));
  size_t offset = 0;
  absl::StatusOr<Pattern> pattern = Pattern::Compile(source, &offset);
  if (pattern.ok()) return pattern;
  return YamlError(node,
                   absl::StrCat("bad regular expression: ", pattern.status().message(),
                                "; put a backslash before a bracket that is meant as text"),
                   offset);
}

absl::StatusOr<int> YamlGroup(const YAML::Node& node, const Pattern& pattern) {
  ASSIGN_OR_RETURN(const std::string name, YamlText(node));
  int group = -1;
  if (!absl::SimpleAtoi(name, &group)) group = pattern.FindGroup(name).value_or(-1);
  if (group >= 0 && group < pattern.group_count()) return group;
  return YamlError(node, absl::StrCat("the pattern '", pattern.source(), "' has no group ", name,
                                      "; put parentheses around that part of it"));
}

absl::StatusOr<YamlMapping> YamlMapping::Of(const YAML::Node& node, absl::string_view what) {
  YamlMapping mapping(node, what);
  RETURN_IF_ERROR(mapping.Merge(node));
  return mapping;
}

absl::Status YamlMapping::Merge(const YAML::Node& node) {
  if (!node.IsMap()) {
    return YamlError(node, absl::StrCat("expected ", what_, ", as lines of 'key: value'"));
  }
  std::vector<Entry> own;
  for (const auto& entry : node) {
    ASSIGN_OR_RETURN(const std::string name, YamlText(entry.first));
    if (name != "<<") {
      own.push_back({name, entry.first, entry.second});
    } else if (entry.second.IsSequence()) {
      for (size_t i = entry.second.size(); i-- > 0;) RETURN_IF_ERROR(Merge(entry.second[i]));
    } else {
      RETURN_IF_ERROR(Merge(entry.second));
    }
  }
  // One by one, because assigning to a YAML::Node changes the document.
  for (const Entry& entry : own) entries_.push_back(entry);
  return absl::OkStatus();
}

std::optional<YAML::Node> YamlMapping::Get(absl::string_view name) {
  if (std::ranges::count(asked_, name) == 0) asked_.push_back(name);
  const auto entry = std::find_if(entries_.rbegin(), entries_.rend(),
                                  [&](const Entry& candidate) { return candidate.name == name; });
  if (entry == entries_.rend() || entry->value.IsNull()) return std::nullopt;
  return entry->value;
}

absl::StatusOr<YAML::Node> YamlMapping::Require(absl::string_view name) {
  if (const std::optional<YAML::Node> value = Get(name)) return *value;
  return YamlError(node_, absl::StrCat(what_, " needs '", name, "'; add it"));
}

absl::Status YamlMapping::CheckKeys() const {
  for (const Entry& entry : entries_) {
    if (std::ranges::count(asked_, entry.name) > 0) continue;
    return YamlError(entry.key, absl::StrCat("'", entry.name, "' means nothing in ", what_,
                                             "; use one of ", absl::StrJoin(asked_, ", ")));
  }
  return absl::OkStatus();
}

}  // namespace tracectl
