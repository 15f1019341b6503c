#pragma once

#include <span>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace tracectl {

// A rule file from daemon/formats/presets, built into the program.
struct Preset {
  // Its first line, a comment, without the "# ".
  absl::string_view summary() const { return yaml.substr(2, yaml.find('\n') - 2); }

  absl::string_view name;
  absl::string_view yaml;
};

// By name.
std::span<const Preset> AllPresets();

// NOT_FOUND lists the names that there are.
absl::StatusOr<Preset> FindPreset(absl::string_view name);

}  // namespace tracectl
