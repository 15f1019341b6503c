#pragma once

#include <string>

#include "absl/strings/string_view.h"

namespace tracectl {

// Converts a ResumeState of release 0.1.0, which quoted its files, to one that holds no text of
// theirs. Reading goes on at the same byte. A state of today comes back as it is.
std::string UpgradeResumeState(absl::string_view serialized);

}  // namespace tracectl
