#pragma once

#include <yaml-cpp/yaml.h>

#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "util/text/pattern.h"

namespace tracectl {

// An entry of a rule file's `secrets`.
struct SecretPattern {
  // Errors are YamlErrors.
  static absl::StatusOr<SecretPattern> Parse(const YAML::Node& node);

  // The text with *** for each secret, or nothing if it has none. If the search proves too costly,
  // all the rest of the text is masked.
  std::optional<std::string> Mask(const Subject& subject) const;

  Pattern pattern;
  int group = 0;
};

}  // namespace tracectl
