#include "daemon/store/change_feed.h"

#include <atomic>

#include "absl/time/clock.h"
#include "absl/time/time.h"
#include "util/status_macros.h"

namespace tracectl {
namespace {

constexpr absl::Duration kFeedCancellationPoll = absl::Milliseconds(250);
// So all feeds together wake at most 2,000 times a second.
constexpr absl::Duration kRestPerFeed = absl::Microseconds(500);

std::atomic<int> open_feeds = 0;

}  // namespace

ChangeFeed::ChangeFeed(const Store* store) : store_(store) { ++open_feeds; }
ChangeFeed::~ChangeFeed() { --open_feeds; }

absl::StatusOr<std::shared_ptr<const Snapshot>> ChangeFeed::Next(const Cancellation& cancellation) {
  absl::SleepFor(fed_at_ + open_feeds.load() * kRestPerFeed - SteadyNow());
  for (bool changed = false; !changed;) {
    changed = store_->WaitForChange(version_, SteadyNow() + kFeedCancellationPoll);
    RETURN_IF_ERROR(cancellation.Check());
  }
  std::shared_ptr<const Snapshot> changes = store_->ChangesSince(version_);
  version_ = changes->version;
  fed_at_ = SteadyNow();
  return changes;
}

}  // namespace tracectl
