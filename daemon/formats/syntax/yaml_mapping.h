#pragma once

#include <yaml-cpp/yaml.h>

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "util/text/pattern.h"

namespace tracectl {

// "LINE:COLUMN: message". `offset` counts bytes into a scalar's text.
absl::Status YamlError(const YAML::Mark& mark, absl::string_view message);
absl::Status YamlError(const YAML::Node& node, absl::string_view message, size_t offset = 0);

absl::StatusOr<std::string> YamlText(const YAML::Node& node);
absl::StatusOr<bool> YamlBoolean(const YAML::Node& node);
absl::StatusOr<Pattern> YamlPattern(const YAML::Node& node);
// The number of a group of `pattern`, given by its name or number.
absl::StatusOr<int> YamlGroup(const YAML::Node& node, const Pattern& pattern);

// The entries of a YAML mapping as PyYAML reads them: `<<` merges another in, and of equal keys
// the last counts. It notes which keys were asked for, so that it can point at a misspelt one.
class YamlMapping {
 public:
  struct Entry {
    std::string name;
    YAML::Node key;
    YAML::Node value;
  };

  // `what` is for the error: "a rule".
  static absl::StatusOr<YamlMapping> Of(const YAML::Node& node, absl::string_view what);

  // A key with no value counts as absent.
  std::optional<YAML::Node> Get(absl::string_view name);
  absl::StatusOr<YAML::Node> Require(absl::string_view name);
  const std::vector<Entry>& entries() const { return entries_; }
  const YAML::Node& node() const { return node_; }

  // Fails at the first key that was not asked for.
  absl::Status CheckKeys() const;

 private:
  YamlMapping(const YAML::Node& node, absl::string_view what) : node_(node), what_(what) {}
  absl::Status Merge(const YAML::Node& node);

  YAML::Node node_;
  absl::string_view what_;
  std::vector<Entry> entries_;
  std::vector<absl::string_view> asked_;
};

}  // namespace tracectl
