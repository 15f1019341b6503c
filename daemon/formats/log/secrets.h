#pragma once

#include <string>

#include "absl/strings/string_view.h"

namespace tracectl {

// Returns `text`, as valid UTF-8, with *** for each token, key or password that the preset
// `secrets` knows. It may be lines or JSON, which stays valid. A LogParser does the same to each
// line by itself. Thread-safe.
std::string MaskSecrets(absl::string_view text);

}  // namespace tracectl
