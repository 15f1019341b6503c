#pragma once

#include <atomic>
#include <cstdint>

#include "absl/synchronization/mutex.h"
#include "absl/time/time.h"
#include "util/system/steady_clock.h"

namespace tracectl {

// Reading a live log and checkpointing it each cost about the same for one new line as for many.
// This spaces them out for all of a daemon's logs together: a few logs are read and saved at once,
// and thousands in batches. Thread-safe.
class LivePacing {
 public:
  static constexpr absl::Duration kLongestRest = absl::Seconds(4);
  static constexpr absl::Duration kLongestUnsaved = absl::Minutes(10);

  // How much a growing log with so many tracks adds to the rest.
  static absl::Duration RestFor(size_t tracks);
  void AddRest(absl::Duration change) { rest_ns_ += absl::ToInt64Nanoseconds(change); }
  // How long a log that has just been read should be left alone.
  absl::Duration rest() const;

  // Books a checkpoint that will write `bytes`, from an allowance that all logs share. Returns when
  // it may be made: `now` while little is written, and kLongestUnsaved later at the most.
  SteadyTime BookCheckpoint(uint64_t bytes, SteadyTime now);

 private:
  std::atomic<int64_t> rest_ns_ = 0;
  absl::Mutex mu_;
  SteadyTime booked_until_ ABSL_GUARDED_BY(mu_) = kLongAgo;
};

}  // namespace tracectl
