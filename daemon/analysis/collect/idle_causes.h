#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "daemon/analysis/collect/call_site.h"
#include "daemon/analysis/collect/gpu_work.h"
#include "daemon/analysis/measures/weighted_sample.h"
#include "daemon/query/events/threads.h"

namespace tracectl {

// The slices of a trace in which its CPUs leave a GPU idle. Each list is by start, and its slices
// do not overlap.
struct CpuWaits {
  struct Thread {
    std::vector<FoundEvent> inputs;
    std::vector<FoundEvent> syncs;
  };

  static CpuWaits Find(const WorkerTracks& trace, TimeRange range);

  std::vector<ThreadUse> uses;
  std::vector<Thread> threads;          // By track.
  std::vector<FoundEvent> collectives;  // Of all threads.
};

// Splits one GPU's idle time by cause, as docs/kernels.md describes. Not thread-safe.
class IdleSplitter {
 public:
  IdleSplitter(const Collection& from, const WorkerTracks& trace, const CpuWaits& waits)
      : trace_(trace), waits_(waits), calls_to_locate_(CallsToLocate(from)) {}

  // Gaps must come in order.
  void AddGap(TimeRange gap, const GpuWork& next);

  void Describe(v1::Evidence* evidence) const;

 private:
  using Kind = v1::IdleCause::Kind;

  struct Gap {
    TimeRange time;
    FoundEvent next;
    std::optional<uint32_t> launch_thread;
    const FoundEvent* cause = nullptr;  // The CPU slice that is to blame, if one is.
  };
  struct Cause {
    WeightedSample<Gap> gaps;
    Gap longest;
    int64_t longest_ns = 0;
  };

  void Charge(Kind kind, const FoundEvent* slice, int64_t time_ns);
  // Charges the parts of the gap that `slices` cover, and takes them out of `unexplained_`.
  void ChargeCovered(Kind kind, std::span<const FoundEvent> slices);
  void NoteDrain(std::span<const FoundEvent> syncs);
  v1::CallSite Locate(Kind kind, const Gap& gap) const;

  const WorkerTracks& trace_;
  const CpuWaits& waits_;
  const size_t calls_to_locate_;
  std::map<Kind, Cause> causes_;

  Gap gap_;
  absl::InlinedVector<TimeRange, 4> unexplained_;
  // The last call that waited until the GPU was done, and how far ahead the CPU would still be
  // without it.
  const FoundEvent* drain_ = nullptr;
  int64_t lost_lead_ns_ = 0;
};

}  // namespace tracectl
