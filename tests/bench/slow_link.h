#pragma once

#include <string>
#include <thread>

#include "absl/time/time.h"
#include "tests/support/temp_dir.h"
#include "util/system/file.h"

namespace tracectl {

// A socket that leads to a daemon's, and adds `round_trip` to every exchange, as a distant network
// would. It serves one connection.
class SlowLink {
 public:
  SlowLink(const std::string& daemon_socket, absl::Duration round_trip);
  // The client must have gone.
  ~SlowLink();

  std::string address() const { return "unix:" + dir_.Path("socket"); }

 private:
  TempDir dir_;
  UniqueFd listener_;
  std::jthread relay_;
};

}  // namespace tracectl
