#pragma once

#include <yaml-cpp/yaml.h>

#include "absl/status/status.h"
#include "daemon/formats/log/rules/compiled_rules.h"

namespace tracectl {

// Compiles the `trace:` section of a perf.py config into the last file of `rules`. Each of its
// events becomes a rule that begins a slice and one that ends it. Errors are YamlErrors.
absl::Status CompilePerfConfig(const YAML::Node& node, CompiledRules* rules);

}  // namespace tracectl
