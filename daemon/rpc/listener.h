#pragma once

#include <functional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "util/system/file.h"

// gRPC's own listener stops for good at the first error of accept(), such as a moment without free
// descriptors. So the daemon accepts connections itself, and hands them over.

namespace tracectl {

// Listens on every address of "HOST:PORT". A wildcard of either IP version covers both.
absl::StatusOr<std::vector<UniqueFd>> ListenOnTcp(const std::string& address);

// Listens at `path`, with the mode 0600, or with a `group` 0660. No second daemon can take the path
// over while this process lives.
absl::StatusOr<UniqueFd> ListenOnSocketPath(const std::string& path, const std::string& group);

// Accepts connections on a thread of its own until the process ends. `serve` gets each, which does
// not block, and must return quickly.
void AcceptForever(UniqueFd socket, std::function<void(UniqueFd)> serve);

}  // namespace tracectl
