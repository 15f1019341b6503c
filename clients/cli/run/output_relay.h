#pragma once

#include <atomic>
#include <memory>
#include <thread>

#include "absl/status/statusor.h"
#include "clients/cli/run/output_log.h"
#include "util/system/file.h"

namespace tracectl {

// Passes what a job writes on to one of our own descriptors, unchanged, and copies it to a log. The
// job gets a terminal if that descriptor is one, and else a pipe.
class OutputRelay {
 public:
  static absl::StatusOr<std::unique_ptr<OutputRelay>> Open(int destination);

  // What the job is to write to, until Start().
  int job_end() const { return job_end_.get(); }

  // Call it once the job has its end, and with SIGPIPE blocked. `log` must outlast Finish().
  void Start(OutputLog* log);
  // Gives the job's terminal the size of ours.
  void Resize() const;
  // Passes on the rest of a job that has ended. If it left processes that can still write, a `cat`
  // stays behind for them.
  void Finish();

 private:
  explicit OutputRelay(int destination) : destination_(destination) {}

  void Relay(OutputLog* log);
  void LeaveCatBehind() const;

  const int destination_;
  bool is_terminal_ = false;
  UniqueFd our_end_;
  UniqueFd job_end_;
  std::atomic<bool> job_has_ended_ = false;
  std::thread thread_;
};

// Whether two descriptors lead to the same place, so that the order of writes to them matters.
bool IsSameDestination(int first_fd, int second_fd);

}  // namespace tracectl
