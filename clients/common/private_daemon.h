#pragma once

#include <sys/types.h>

#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "util/system/file.h"

namespace tracectl {

// The path of one of our programs: beside the running one if it is there, else its bare name, to be
// looked up on PATH.
std::string SiblingProgram(absl::string_view name);

// A tracectld that serves only this process, over a socket pair. It exits by itself once the socket
// closes, and shares our standard error, where it says why if it cannot start.
class PrivateDaemon {
 public:
  static absl::StatusOr<std::unique_ptr<PrivateDaemon>> Start(std::vector<std::string> flags);

  PrivateDaemon(const PrivateDaemon&) = delete;
  PrivateDaemon& operator=(const PrivateDaemon&) = delete;
  // Does not wait: the daemon has nothing to save.
  ~PrivateDaemon();

  // Hands over our end of the socket pair. Call it once.
  int ReleaseSocket() { return socket_.Release(); }

  // Says what became of the daemon, after a call found it unavailable. Unset if it still runs.
  std::optional<std::string> DescribeEnd() const;

 private:
  PrivateDaemon(pid_t pid, UniqueFd socket) : pid_(pid), socket_(std::move(socket)) {}

  pid_t pid_;
  UniqueFd socket_;
};

}  // namespace tracectl
