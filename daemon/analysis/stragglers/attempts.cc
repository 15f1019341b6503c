#include "daemon/analysis/stragglers/attempts.h"

#include <algorithm>
#include <cstdint>
#include <functional>

#include "daemon/analysis/workers.h"

namespace tracectl {
namespace {

constexpr size_t kMostAttempts = 8;

using Evidences = std::span<const v1::WorkerSteps* const>;

// A little before the step, because ranks and their clocks differ.
int64_t JustBefore(int64_t start_ns, int64_t previous_start_ns) {
  constexpr int64_t kMarginNs = 5'000'000'000;
  return start_ns - std::min(kMarginNs, SaturatingAdd(start_ns, -previous_start_ns) / 2);
}

// The first step of an attempt, as one worker has it.
struct Restart {
  int64_t time_ns;
  int64_t previous_start_ns;
};

std::vector<Restart> RestartsInLogs(Evidences evidence) {
  std::vector<Restart> restarts;
  for (const v1::WorkerSteps* steps : evidence) {
    for (const int index : steps->restarts()) {
      if (index < 1 || index >= steps->starts_ns_size()) continue;
      restarts.push_back({steps->starts_ns(index), steps->starts_ns(index - 1)});
    }
  }
  return restarts;
}

std::vector<Restart> RestartsBetweenTraces(Evidences evidence) {
  std::vector<const v1::WorkerSteps*> traces(evidence.begin(), evidence.end());
  std::ranges::sort(traces, {}, [](const v1::WorkerSteps* steps) { return steps->starts_ns(0); });
  std::ranges::stable_sort(traces, WorkerBefore, &v1::WorkerSteps::worker);
  std::vector<Restart> restarts;
  for (size_t i = 1; i < traces.size(); ++i) {
    const v1::WorkerSteps& earlier = *traces[i - 1];
    const v1::WorkerSteps& later = *traces[i];
    const int last = earlier.numbers_size() - 1;
    if (!WorkerBefore(earlier.worker(), later.worker()) && later.total_steps() > 0 &&
        later.numbers(0) <= earlier.numbers(last) && later.starts_ns(0) > earlier.starts_ns(last)) {
      restarts.push_back({later.starts_ns(0), earlier.starts_ns(last)});
    }
  }
  return restarts;
}

}  // namespace

std::vector<TimeRange> FindAttempts(Evidences evidence) {
  std::vector<Restart> restarts = std::ranges::any_of(evidence, &v1::WorkerSteps::from_log)
                                      ? RestartsInLogs(evidence)
                                      : RestartsBetweenTraces(evidence);
  std::ranges::sort(restarts, std::greater(), &Restart::time_ns);
  std::vector<TimeRange> attempts(1);
  int64_t quiet_since_ns = kMaxTime;  // Other workers tell of the same restart back to here.
  for (const Restart& restart : restarts) {
    const int64_t border_ns = JustBefore(restart.time_ns, restart.previous_start_ns);
    if (attempts.size() > 1 && restart.time_ns > quiet_since_ns) {
      attempts.back().end_ns = attempts.end()[-2].begin_ns = border_ns;
    } else if (attempts.size() < kMostAttempts) {
      attempts.back().begin_ns = border_ns;
      attempts.push_back({.end_ns = border_ns});
      quiet_since_ns = restart.previous_start_ns;
    }
  }
  return attempts;
}

}  // namespace tracectl
