#pragma once

#include <cstdint>
#include <memory>

#include "absl/status/statusor.h"
#include "daemon/store/snapshot.h"
#include "daemon/store/store.h"
#include "util/cancellation.h"
#include "util/system/steady_clock.h"

namespace tracectl {

// One follower's place among the changes of a store. It holds no queue and no events.
class ChangeFeed {
 public:
  // Borrows `store`.
  explicit ChangeFeed(const Store* store);
  ChangeFeed(const ChangeFeed&) = delete;
  ChangeFeed& operator=(const ChangeFeed&) = delete;
  ~ChangeFeed();

  // The first call returns every source at once. Each later one waits for a change, and returns
  // Store::ChangesSince() the call before. The more feeds there are, the more changes each gathers.
  absl::StatusOr<std::shared_ptr<const Snapshot>> Next(const Cancellation& cancellation);

 private:
  const Store* const store_;
  uint64_t version_ = 0;
  SteadyTime fed_at_ = kLongAgo;
};

}  // namespace tracectl
