#pragma once

#include <cstdint>
#include <string>

#include "absl/strings/string_view.h"

namespace tracectl {

// Appends `text`, which must be valid UTF-8, as a quoted JSON string.
void AppendJsonString(absl::string_view text, std::string* out);

void AppendJsonInteger(int64_t value, std::string* out);

// Appends the shortest text that reads back as `value`, or null if it is not finite.
void AppendJsonNumber(double value, std::string* out);

}  // namespace tracectl
