#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "daemon/formats/roles/role_names.h"
#include "daemon/model/time.h"
#include "daemon/outside/frame_cache.h"
#include "daemon/outside/hang_guard.h"
#include "daemon/outside/process_source.h"
#include "daemon/outside/procfs.h"
#include "daemon/outside/python_process.h"
#include "daemon/outside/speedscope.h"
#include "util/system/steady_clock.h"

namespace tracectl {

struct FoundProcess {
  ProcessStat stat;
  Place place;
  std::string script;
  std::string run;
  std::vector<pid_t> children;
};

// Records one process, a round at a time: its stacks if they are wanted, and then its vitals. Not
// thread-safe.
class ObservedProcess {
 public:
  // `store` and `guard` are borrowed.
  ObservedProcess(Store* store, HangGuard* guard, const FoundProcess& found, std::string host);

  const ProcessStat& stat() const { return stat_; }
  ProcessSource& source() { return source_; }
  const std::string& run() const { return source_.info().run; }
  // Why it has no stacks, and the remedy. Empty if nothing is known to be wrong.
  const std::string& obstacle() const { return obstacle_; }

  // Takes in what a later search found of it.
  void Update(const FoundProcess& found);

  // Outside a burst, a stack that stands still is looked at now and then. Any other is forgotten,
  // so that no slice claims a time in which nobody looked.
  bool WantsStacks(bool in_burst);
  // They are spread evenly over `when`, because py-spy tells no times.
  void AddStacks(const absl::StatusOr<StackSamples>& samples, TimeRange when,
                 const RoleNames& role_names);
  // Ends a round, and publishes it. Returns false once the process or its source is gone.
  bool AddVitals();

  // Whether all that can be known of the last `span` has been recorded.
  bool Covers(absl::Duration span) const;

 private:
  void ForgetStack();
  void AddChildren(int64_t time_ns, bool try_attach);

  HangGuard& guard_;
  const ProcessStat stat_;
  const std::string host_;
  const SteadyTime found_at_ = SteadyNow();
  ProcessSource source_;
  FrameCache frames_;
  std::vector<pid_t> children_;

  std::optional<Vitals> vitals_;  // The latest.
  SteadyTime ran_at_ = SteadyNow();
  SteadyTime memory_due_ = kLongAgo;

  bool is_in_burst_ = false;
  SteadyTime stacks_since_ = kNever;  // Never, while the stack is not known.
  SteadyTime stacks_at_ = kLongAgo;
  SteadyTime stack_changed_at_ = kNever;
  // For one standstill.
  bool has_threads_ = false;
  bool has_children_ = false;

  int failures_ = 0;  // Of py-spy, in a row.
  SteadyTime retry_at_ = kLongAgo;
  std::string obstacle_;
};

}  // namespace tracectl
