#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "util/system/file.h"

namespace tracectl {

// The names in a directory, less "." and "..", in no order. `fd` may have been opened with O_PATH.
absl::StatusOr<std::vector<std::string>> ListDirectory(int fd);

// Makes a file in `directory` that has no name, and so vanishes when it is closed and unmapped.
// Errors name the directory.
absl::StatusOr<UniqueFd> OpenUnnamedFile(const std::string& directory);

}  // namespace tracectl
