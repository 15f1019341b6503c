#pragma once

#include <string>

#include "absl/status/status.h"
#include "util/flags/flags.h"

namespace tracectl {

// Sets `flags` from a YAML file, where --state-dir is the key state_dir. A switch takes true or
// false, and a flag that may be repeated takes a list too. Values named FILE, DIR or PATH may start
// with "~/", and are otherwise found from the file's own directory. Errors give line and column.
absl::Status SetFlagsFromFile(const std::string& path, const Flags& flags);

// The key of `flag` in such a file.
std::string ConfigKeyOf(const Flag& flag);

}  // namespace tracectl
