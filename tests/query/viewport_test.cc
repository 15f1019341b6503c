#include "daemon/query/viewport/viewport.h"

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/query/random_world.h"
#include "tests/support/status_matchers.h"
#include "util/compact_integers.h"

namespace tracectl {
namespace {

using testing::ElementsAreArray;

using LaneName = std::pair<std::string, uint32_t>;
using LaneEvents = std::vector<PlainEvent>;

std::map<LaneName, LaneEvents> ScanByLane(const RandomWorld& world, v1::Filter filter,
                                          int64_t begin_ns, int64_t end_ns) {
  *filter.mutable_range() = AbsoluteRange({begin_ns, end_ns});
  std::map<LaneName, LaneEvents> lanes;
  for (const PlainEvent& e : world.Scan(filter)) lanes[{e.track_key, e.lane}].push_back(e);
  return lanes;
}

void ExpectItem(const v1::ViewportResponse& view, const v1::ViewportLane& lane, int item,
                int64_t start_ns, const LaneEvents& bucket) {
  ASSERT_EQ(lane.counts(item), bucket.size());
  if (bucket[0].kind == EventKind::kCounter) {
    const auto [least, greatest] = std::ranges::minmax_element(bucket, {}, &PlainEvent::value);
    EXPECT_EQ(lane.minimums(item), least->value);
    EXPECT_EQ(lane.maximums(item), greatest->value);
    EXPECT_EQ(lane.values(item), bucket.back().value);
    EXPECT_EQ(start_ns, bucket.back().start_ns);
    return;
  }
  const PlainEvent& longest = *std::ranges::max_element(
      bucket, {}, [](const PlainEvent& e) { return static_cast<uint64_t>(e.dur_ns); });
  EXPECT_EQ(start_ns, longest.start_ns);
  EXPECT_EQ(view.labels(lane.label_indexes(item)).name(), longest.name);
  if (longest.kind == EventKind::kSlice) EXPECT_EQ(lane.durs_ns(item), longest.dur_ns);
}

TEST(ViewportTest, ItemsAreThoseOfAPlainScan) {
  size_t merged_items = 0;
  for (int seed = 0; seed < 15; ++seed) {
    RandomWorld world(seed);
    for (int round = 0; round < 20; ++round) {
      v1::ViewportRequest request;
      *request.mutable_filter() = world.RandomFilter();
      request.set_width_px(1 + world.random() % 60);
      SCOPED_TRACE(absl::StrCat("seed ", seed, ": ", request.ShortDebugString()));
      ASSERT_OK_AND_ASSIGN(const auto view, GetViewport(world.snapshot(), request, {}));
      const int64_t bucket_ns = view.bucket_ns();
      const int64_t begin_ns = view.begin_ns() & -bucket_ns;
      const int64_t end_ns = (view.end_ns() + bucket_ns - 1) & -bucket_ns;
      ASSERT_LE((end_ns - begin_ns) / bucket_ns, request.width_px() + 1);

      // What a lane must show, by the start of its bucket; kMinTime for what reaches in.
      std::map<LaneName, std::map<int64_t, LaneEvents>> expected;
      for (auto& [name, events] : ScanByLane(world, request.filter(), view.begin_ns(), end_ns)) {
        if (events[0].start_ns < begin_ns) expected[name][kMinTime] = {events[0]};
      }
      for (auto& [name, events] : ScanByLane(world, request.filter(), begin_ns, end_ns)) {
        for (const PlainEvent& e : events) {
          if (e.start_ns >= begin_ns) expected[name][e.start_ns & -bucket_ns].push_back(e);
        }
      }
      for (const v1::ViewportLane& lane : view.lanes()) {
        std::map<int64_t, LaneEvents>& buckets = expected[{lane.track_key(), lane.lane()}];
        int64_t start_ns = view.begin_ns();
        for (int item = 0; item < lane.counts_size(); ++item) {
          start_ns += lane.start_deltas_ns(item);
          if (!lane.values().empty() && (start_ns < begin_ns || start_ns >= end_ns)) continue;
          const auto bucket =
              buckets.extract(start_ns < begin_ns ? kMinTime : start_ns & -bucket_ns);
          ASSERT_FALSE(bucket.empty()) << "an item too many at " << start_ns;
          ExpectItem(view, lane, item, start_ns, bucket.mapped());
          merged_items += lane.counts(item) > 1;
        }
      }
      for (const auto& [name, missed] : expected) ASSERT_TRUE(missed.empty()) << name.first;
    }
  }
  EXPECT_GT(merged_items, 1000U);
}

std::vector<int64_t> Expand(const std::string& column, size_t items, int64_t plus = 0) {
  std::vector<int64_t> values(column.empty() ? 0 : items);
  EXPECT_TRUE(DecodeCompactIntegers(column, values));
  for (int64_t& value : values) value += plus;
  return values;
}

TEST(ViewportTest, CompactColumnsHoldTheSameItems) {
  int lanes = 0;
  for (int seed = 0; seed < 10; ++seed) {
    RandomWorld world(seed);
    v1::ViewportRequest request;
    request.set_width_px(1 + world.random() % 600);
    ASSERT_OK_AND_ASSIGN(const auto plain, GetViewport(world.snapshot(), request, {}));
    request.set_compact(true);
    ASSERT_OK_AND_ASSIGN(const auto compact, GetViewport(world.snapshot(), request, {}));
    ASSERT_EQ(compact.lanes_size(), plain.lanes_size());
    for (int i = 0; i < plain.lanes_size(); ++i, ++lanes) {
      const v1::ViewportLane& lane = plain.lanes(i);
      const v1::CompactColumns& columns = compact.lanes(i).compact();
      const size_t items = columns.items();
      EXPECT_THAT(Expand(columns.start_deltas_ns(), items),
                  ElementsAreArray(lane.start_deltas_ns()));
      EXPECT_THAT(Expand(columns.counts(), items), ElementsAreArray(lane.counts()));
      EXPECT_THAT(Expand(columns.label_indexes(), items, columns.first_label()),
                  ElementsAreArray(lane.label_indexes()));
      EXPECT_THAT(Expand(columns.durs_ns(), items), ElementsAreArray(lane.durs_ns()));
      EXPECT_THAT(compact.lanes(i).values(), ElementsAreArray(lane.values()));
    }
  }
  EXPECT_GT(lanes, 100);
}

TEST(ViewportTest, ACounterSpansAViewThatHoldsNoSample) {
  RandomWorld world(1);
  v1::ViewportRequest request;
  request.mutable_filter()->add_kinds(v1::EVENT_KIND_COUNTER);
  const LaneEvents samples = ScanByLane(world, request.filter(), -10'000, 1 << 30).begin()->second;
  const auto before = std::ranges::adjacent_find(
      samples, [](auto& a, auto& b) { return b.start_ns - a.start_ns > 100; });
  *request.mutable_filter()->mutable_range() =
      AbsoluteRange({before->start_ns + 10, before->start_ns + 20});
  request.set_width_px(10);
  v1::ViewportRequest::Lanes& lanes = *request.add_lanes();
  lanes.set_track_key(before->track_key);
  lanes.set_count(1);
  request.add_lanes()->set_track_key("gone");

  ASSERT_OK_AND_ASSIGN(const auto view, GetViewport(world.snapshot(), request, {}));
  ASSERT_EQ(view.lanes_size(), 1);
  ASSERT_EQ(view.lanes(0).values_size(), 2);
  EXPECT_EQ(view.lanes(0).values(0), before[0].value);
  EXPECT_EQ(view.lanes(0).values(1), before[1].value);
}

TEST(ViewportTest, TakesAllOfTimeAndRefusesNoPixels) {
  const RandomWorld world(2);
  v1::ViewportRequest request;
  *request.mutable_filter()->mutable_range() = AbsoluteRange({kMinTime + 1, kMaxTime - 1});
  EXPECT_TRUE(absl::IsInvalidArgument(GetViewport(world.snapshot(), request, {}).status()));
  request.set_width_px(1);
  ASSERT_OK_AND_ASSIGN(const auto view, GetViewport(world.snapshot(), request, {}));
  size_t events = 0;
  for (const v1::ViewportLane& lane : view.lanes()) {
    for (const uint32_t count : lane.counts()) events += count;
  }
  EXPECT_EQ(events, world.Scan(request.filter()).size());
}

}  // namespace
}  // namespace tracectl
