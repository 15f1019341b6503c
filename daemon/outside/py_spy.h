#pragma once

#include <sys/types.h>

#include <map>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "daemon/outside/speedscope.h"
#include "util/cancellation.h"

namespace tracectl {

// Runs py-spy, always with --nonblocking, so that it only reads a process's memory. Whatever the
// program does, a call takes bounded time and memory. Not thread-safe.
class PySpy {
 public:
  explicit PySpy(std::string program = "py-spy", absl::Duration patience = absl::Seconds(8))
      : program_(std::move(program)), patience_(patience) {}

  // Samples all of `pids` at once, for about a second. An error gives the cause and the remedy. It
  // is DataLoss if the next try may well succeed.
  std::vector<absl::StatusOr<StackSamples>> Record(std::span<const pid_t> pids,
                                                   const Cancellation& cancellation);

  // Collects the children that have ended. Record() does not wait for that.
  void Reap();

 private:
  struct Recording;

  absl::Status Start(pid_t pid, Recording& recording);

  const std::string program_;
  const absl::Duration patience_;
  std::map<pid_t, pid_t> children_;  // By the process that each samples.
};

}  // namespace tracectl
