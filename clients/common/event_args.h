#pragma once

#include <string>
#include <vector>

#include "absl/strings/string_view.h"

namespace tracectl {

struct EventArg {
  std::string key;
  // A string without its quotes; anything else as the file writes it, so numbers keep every digit.
  std::string value;

  bool operator==(const EventArg&) const = default;
};

// The members of a JSON object, in order. What cannot be split comes back as one arg.
std::vector<EventArg> SplitArgs(absl::string_view json);

}  // namespace tracectl
