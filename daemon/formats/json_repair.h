#pragma once

#include <string>

#include "absl/strings/string_view.h"

namespace tracectl {

// Appends an event's `args`, as its producer wrote them, as a valid JSON object on one line, in
// valid UTF-8. Numbers keep their digits. Empty text gives "{}". Thread-safe.
void AppendCleanArgs(absl::string_view args, std::string* out);

}  // namespace tracectl
