#pragma once

#include <functional>
#include <string>
#include <thread>
#include <vector>

#include "absl/status/statusor.h"
#include "util/system/file.h"

// gRPC's own listener stops for good at the first error of accept(), such as a moment without free
// descriptors. So the daemon accepts connections itself, and hands them over.

namespace tracectl {

// Listens on every address of "HOST:PORT". A wildcard of either IP version covers both.
absl::StatusOr<std::vector<UniqueFd>> ListenOnTcp(const std::string& address);

// Accepts connections on a listening socket for as long as it lives.
class Listener {
 public:
  // `serve` gets each connection, which does not block, and must return quickly.
  Listener(UniqueFd socket, std::function<void(UniqueFd)> serve);
  ~Listener();

 private:
  const UniqueFd socket_;
  std::jthread thread_;
};

}  // namespace tracectl
