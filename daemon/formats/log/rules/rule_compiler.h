#pragma once

#include <yaml-cpp/yaml.h>

#include "absl/status/status.h"
#include "daemon/formats/log/rules/compiled_rules.h"

namespace tracectl {

// Compiles the list under `rules:` into the last file of `rules`. Errors are YamlErrors.
absl::Status CompileRuleList(const YAML::Node& list, CompiledRules* rules);

}  // namespace tracectl
