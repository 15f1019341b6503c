#pragma once

#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "tracectl/v1/common.pb.h"

// Builds a command for people to paste into a shell. Each function appends words, quoted so that
// they hold no control character and come out as they went in.

namespace tracectl {

void AppendWord(absl::string_view word, std::string* command);

// A path that cannot be taken for an option.
void AppendPath(absl::string_view path, std::string* command);

// Appends nothing if `value` is empty.
void AppendFlag(absl::string_view flag, absl::string_view value, std::string* command);

// The reverse of AddFilterFlags.
void AppendFilter(const v1::Filter& filter, std::string* command);

// The words of a command that these functions have built.
std::vector<std::string> SplitCommand(absl::string_view command);

// As --range reads it.
std::string RangeText(const v1::Range& range);

}  // namespace tracectl
