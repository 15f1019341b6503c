#include "daemon/formats/log/rules/presets.h"

#include <string>

#include "absl/strings/str_cat.h"

namespace tracectl {

std::span<const Preset> AllPresets() {
  static constexpr Preset kPresets[] = {
#include "daemon/formats/presets.inc"
  };
  return kPresets;
}

absl::StatusOr<Preset> FindPreset(absl::string_view name) {
  std::string names;
  for (const Preset& preset : AllPresets()) {
    if (preset.name == name) return preset;
    absl::StrAppend(&names, names.empty() ? "" : ", ", preset.name);
  }
  return absl::NotFoundError(absl::StrCat("there is no preset '", name, "'; use one of ", names));
}

}  // namespace tracectl
