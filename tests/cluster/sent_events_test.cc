#include "daemon/cluster/sent_events.h"

#include <map>
#include <random>
#include <set>

#include "gtest/gtest.h"

namespace tracectl {
namespace {

// A log of which a filter passes some events, and some slices only once they have closed.
TEST(SentEventsTest, AgreesWithRememberingEverythingAndStaysSmall) {
  std::mt19937 random(1);
  SentEvents sent;
  std::map<uint64_t, bool> model;  // Whether each event that was sent is still open.
  const auto send = [&](uint64_t ordinal, bool open) {
    const auto [entry, added] = model.try_emplace(ordinal, open);
    const bool closes = !open && std::exchange(entry->second, false);
    ASSERT_EQ(sent.Add(ordinal, open), added || closes) << ordinal;
  };
  std::set<uint64_t> open = {0};  // The first never closes.
  v1::FollowMark mark;
  for (uint64_t ordinal = 1; ordinal < 50'000; ++ordinal) {
    if (random() % 10 == 0) open.insert(ordinal);
    if (random() % 3 == 0) send(ordinal, open.contains(ordinal));
    if (open.size() > 8)
      send(open.extract(std::next(open.begin(), 1 + random() % 8)).value(), false);
    if (ordinal % 500 != 0) continue;

    const v1::FollowMark stale = std::exchange(mark, {});
    mark.set_next_ordinal(ordinal + 1);
    mark.mutable_open()->Add(open.begin(), open.end());
    sent.Settle(mark);
    sent.Settle(stale);
    ASSERT_LE(sent.size(), open.size() + 1);
    // A node that lags sends some of it again.
    for (auto again = model.lower_bound(random() % ordinal); again != model.end(); ++again) {
      send(again->first, open.contains(again->first) || random() % 2 == 0);
      if (random() % 100 == 0) break;
    }
  }
  send(0, false);
}

}  // namespace
}  // namespace tracectl
