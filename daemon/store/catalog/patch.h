#pragma once

#include <optional>
#include <string>

#include "absl/strings/string_view.h"

namespace tracectl {

// Compresses `bytes` into a zstd frame that refers to `base` for all that the two share. With no
// base, it stands alone.
std::string MakePatch(absl::string_view base, absl::string_view bytes);

// Unset if `patch` is damaged, or was made against another base.
std::optional<std::string> ApplyPatch(absl::string_view base, absl::string_view patch);

}  // namespace tracectl
