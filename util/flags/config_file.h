#pragma once

#include <string>

#include "CLI/App.hpp"
#include "absl/status/status.h"

namespace tracectl {

// Sets the configurable options of `app` that were not given from a YAML file, where --state-dir is
// the key state_dir. An option that may be repeated takes a list too. Values named FILE, DIR or
// PATH may start with "~/", and are otherwise found from the file's own directory. Errors give line
// and column.
absl::Status SetOptionsFromFile(const std::string& path, CLI::App& app);

}  // namespace tracectl
