#pragma once

#include <sys/types.h>

#include <csignal>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "util/system/file.h"

namespace tracectl {

// Replaces this process with `command`. If it cannot, it exits as a shell would, with 126 or 127.
[[noreturn]] void Become(std::vector<std::string> command);

// A child process that we stand in for: it gets each of our signals exactly once, it dies if we are
// killed, and we end as it did.
class Job {
 public:
  // Call it before any thread is started. It blocks signals, and later threads inherit that.
  static absl::StatusOr<Job> Start(const std::vector<std::string>& command, int out_fd, int err_fd);

  // Passes signals on until the job has ended, and shows each to `on_signal` first. From then on,
  // they act on this thread as usual.
  void Wait(absl::FunctionRef<void(int signal)> on_signal);

  // As Python gives it: minus the signal's number, if one ended the job.
  int exit_code() const;

  // Ends this process with the job's exit code, or by the signal that ended the job.
  [[noreturn]] void EndLikewise() const;

 private:
  Job() = default;

  bool HasReachedJob(int signal) const;

  pid_t pid_ = -1;
  int wait_status_ = 0;
  sigset_t original_mask_ = {};
  // A terminal, `kill -- -PGID` and Slurm signal the job as well as us, and a second SIGINT or
  // SIGUSR1 can mean more than the first. Nothing in a signal says who else got it. So an idle
  // process beside the job, the witness, tells us over this socket whether it did.
  UniqueFd witness_;
};

}  // namespace tracectl
