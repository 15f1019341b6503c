#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <functional>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "absl/synchronization/mutex.h"
#include "util/cancellation.h"
#include "util/system/steady_clock.h"

namespace tracectl {

// What this process holds that is no mapped file, and so cannot be dropped by the kernel.
uint64_t HeapBytes();

// Keeps the calls whose memory follows the size of a job within the daemon's limit. They wait their
// turn while memory is short. If it runs out, all but the oldest are stopped and later run alone,
// and one that is too large by itself is refused. Thread-safe.
class MemoryBudget {
 public:
  // A limit of 0 is none.
  explicit MemoryBudget(uint64_t limit_bytes, std::function<uint64_t()> used_bytes = HeapBytes);

  // Calls `work`, perhaps twice, which must stop soon once the cancellation that it is given is
  // requested. ResourceExhausted, with `name` and a line in the log, if memory does not suffice.
  absl::Status Run(absl::string_view name, const Cancellation& cancellation,
                   absl::FunctionRef<absl::Status(const Cancellation&)> work);

 private:
  struct Call {
    bool wants_to_be_alone = false;
    bool had_company = false;
    std::atomic<bool> stopped = false;
  };

  absl::Status Admit(Call& call, const Cancellation& cancellation);
  bool MayStart(const Call& call) const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mu_);
  void StopCallsIfShort();
  void Leave(Call& call);

  const uint64_t limit_bytes_;
  const std::function<uint64_t()> used_bytes_;
  std::atomic<int64_t> next_look_ns_ = 0;

  absl::Mutex mu_;
  SteadyCondVar changed_;
  std::deque<const Call*> waiting_ ABSL_GUARDED_BY(mu_);
  std::vector<Call*> running_ ABSL_GUARDED_BY(mu_);  // Oldest first.
  SteadyTime last_start_ ABSL_GUARDED_BY(mu_) = kLongAgo;
  uint64_t resting_bytes_ ABSL_GUARDED_BY(mu_) = 0;  // In use when no call was last running.
};

}  // namespace tracectl
