#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <string>
#include <vector>

#include "CLI/App.hpp"
#include "absl/status/statusor.h"
#include "util/flags/usage_error.h"

// Programs declare their options with CLI11. These are the few things that it lacks.

namespace tracectl {

// A program with --help and --version. Its options may also follow the name of a command.
std::unique_ptr<CLI::App> NewProgram(std::string name, std::string summary);

// Parses `arguments`, which leave out the program's name. Returns the answer to --help or
// --version, to be printed instead of running, or else nothing. Every error is a UsageError.
absl::StatusOr<std::string> ParseCommandLine(CLI::App& program,
                                             const std::vector<std::string>& arguments);

// For Option::check: hands each value to `take`, whose error says what to write instead.
CLI::Validator Into(std::function<absl::Status(const std::string& value)> take);

// For Option::transform, on an integer variable.
CLI::Validator WholeNumber(int64_t min, int64_t max = std::numeric_limits<int32_t>::max());
CLI::Validator DurationInNs();

// Adds an option that may be repeated, or a positional argument that takes any number of values.
// Unlike CLI11's own lists, it takes "[a,b]" as one value, which may name a file or a host.
CLI::Option* AddList(CLI::App& app, std::string name, std::vector<std::string>& values,
                     std::string help);

// Adds an option that takes one of `words`, in any case, and calls `choose` with its index.
CLI::Option* AddChoice(CLI::App& app, std::string name, std::string help,
                       std::vector<std::string> words, std::function<void(int index)> choose);

}  // namespace tracectl
