#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "util/system/file.h"

namespace tracectl {

// Claims a socket's path until the result is closed, so that no second daemon takes it over.
absl::StatusOr<UniqueFd> LockSocketPath(const std::string& path);

// Listens at a path that has been locked, with the mode 0600, or with a `group` 0660.
absl::StatusOr<UniqueFd> ListenOnSocketPath(const std::string& path, const std::string& group);

}  // namespace tracectl
