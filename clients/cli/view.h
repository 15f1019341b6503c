#pragma once

#include <string>
#include <vector>

#include "absl/status/status.h"

namespace tracectl {

// If `arguments` call for `tracectl view`, replaces this process with tracectl-gui, which reads the
// other arguments itself. Returns OK if they call for something else.
absl::Status BecomeWindowIfAsked(std::vector<std::string> arguments);

}  // namespace tracectl
