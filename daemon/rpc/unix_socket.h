#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "util/file.h"

namespace tracectl {

// Claims a socket's path until the result is closed. gRPC would silently take over the socket of a
// daemon that is running.
absl::StatusOr<UniqueFd> LockSocketPath(const std::string& path);

// Gives a socket the mode 0600, or with a `group` 0660.
absl::Status SetSocketAccess(const std::string& path, const std::string& group);

}  // namespace tracectl
