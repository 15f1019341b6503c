#pragma once

#include <string>

#include "absl/strings/string_view.h"

namespace tracectl {

// Appends an event's `args`, as its producer wrote them, as a valid JSON object on one line, in
// valid UTF-8. Numbers keep their digits. Empty text gives "{}", a value that is no object
// {"args":VALUE}, and text that is beyond repair {"raw":"TEXT"}. Thread-safe.
void AppendCleanArgs(absl::string_view args, std::string* out);

// The args of a slice whose begin and end both have some, as a valid JSON object. Where they share
// a key, the end's value counts. Thread-safe.
std::string MergeArgs(absl::string_view begin_args, absl::string_view end_args);

}  // namespace tracectl
