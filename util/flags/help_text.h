#pragma once

#include <string>

#include "absl/types/span.h"
#include "util/flags/command_line.h"

namespace tracectl {

// The help of the last of `path`, which leads from a program to one of its commands.
std::string HelpText(absl::Span<const Syntax* const> path);

// The names in `path`, joined by spaces.
std::string CommandName(absl::Span<const Syntax* const> path);

}  // namespace tracectl
