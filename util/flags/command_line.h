#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "util/flags/flags.h"

namespace tracectl {

// What a program, or one of its commands, accepts.
struct Syntax {
  std::string name;
  std::string summary;
  // Ends the help: details and examples.
  std::string footer;
  // They may also follow the name of any of `commands`.
  Flags flags;
  // If there are any, one must be chosen.
  std::vector<Syntax> commands;
};

struct ParsedCommandLine {
  // The answer to --help or --version, which the program should print instead of running.
  std::string reply;
  // The names of the chosen command, joined by spaces, such as "rules test".
  std::string command;
};

// Sets the variables of the flags among `arguments`, which leave out the program's name. Every
// error is a UsageError.
absl::StatusOr<ParsedCommandLine> ParseCommandLine(const Syntax& program,
                                                   const std::vector<std::string>& arguments);

}  // namespace tracectl
