#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>
#include <random>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "clients/gui/fetch/tile_cache.h"
#include "clients/gui/layout/boxes.h"
#include "clients/gui/layout/curve.h"
#include "clients/gui/layout/ticks.h"
#include "clients/gui/layout/time_axis.h"
#include "gtest/gtest.h"

namespace tracectl::gui {
namespace {

constexpr int64_t kDateNs = 1'711'964'646'000'000'000;  // 2024-04-01 09:44:06 UTC.
constexpr LaneId kLane = {.track_id = 7};

Strip StripOf(std::vector<Item> items, int64_t bucket_ns = 1) {
  static const auto names =
      std::make_shared<std::vector<EventName>>(std::vector{EventName::Of("step", "")});
  return {.bucket_ns = bucket_ns, .names = names, .items = std::move(items)};
}

LaneContent ContentOver(const Strip& strip, int64_t end_ns = 0) {
  return {.parts = {{&strip, strip.items}}, .end_ns = end_ns};
}

std::vector<std::pair<int, int>> ColumnsOf(const std::vector<Box>& boxes) {
  std::vector<std::pair<int, int>> columns;
  columns.reserve(boxes.size());
  for (const Box& box : boxes) columns.emplace_back(box.left, box.right);
  return columns;
}

// Slices of very different lengths that do not overlap.
std::vector<Item> RandomSlices(std::mt19937_64& random) {
  std::vector<Item> slices;
  for (int64_t time_ns = kDateNs; slices.size() < 1500;) {
    const auto dur_ns = static_cast<int64_t>(random() % (2ULL << random() % 16));
    slices.push_back({.start_ns = time_ns, .dur_ns = dur_ns});
    time_ns += dur_ns + 1 + static_cast<int64_t>(random() % (2ULL << random() % 14));
  }
  return slices;
}

// What a daemon sends for a tile: the longest slice and the count of each bucket.
Strip Summarize(const std::vector<Item>& slices, Tile tile) {
  std::map<int64_t, Item> buckets;
  for (const Item& slice : slices) {
    if (!tile.span().Overlaps(TimeSpan::Starting(slice.start_ns, slice.dur_ns + 1))) continue;
    const auto [bucket, added] = buckets.try_emplace(slice.start_ns >> tile.level, slice);
    if (added) continue;
    const uint32_t count = bucket->second.count + 1;
    if (slice.dur_ns > bucket->second.dur_ns) bucket->second = slice;
    bucket->second.count = count;
  }
  std::vector<Item> items;
  items.reserve(buckets.size());
  for (const auto& [index, item] : buckets) items.push_back(item);
  return StripOf(items, int64_t{1} << tile.level);
}

void FillTiles(const std::vector<Item>& slices, const TimeSpan& span, int level, TileCache* cache) {
  for (Tile tile = Tile::At(span.begin_ns, level); tile.span().begin_ns < span.end_ns;
       ++tile.index) {
    cache->Put(kLane, tile, Summarize(slices, tile), 0, 1);
  }
}

TEST(TimeAxis, AgreesWithExactDivision) {
  std::mt19937_64 random(1);
  for (int trial = 0; trial < 2000; ++trial) {
    const auto length_ns = static_cast<int64_t>(50 + random() % (1ULL << random() % 60));
    const TimeAxis axis(TimeSpan::Starting(kDateNs, length_ns), 0, 1900);
    const auto offset_ns = static_cast<int64_t>(random() % length_ns);
    const auto exact = static_cast<int>(static_cast<__int128>(offset_ns) * 1900 / length_ns);
    ASSERT_NEAR(axis.Column(kDateNs + offset_ns), exact, 1) << length_ns << " " << offset_ns;
  }
}

TEST(Boxes, NoSliceIsLostAndNoneOverlapAtAnyZoomOrLevelOfDetail) {
  for (int seed = 0; seed < 40; ++seed) {
    std::mt19937_64 random(seed);
    const std::vector<Item> slices = RandomSlices(random);
    const TimeSpan view = TimeSpan::Starting(slices[random() % 700].start_ns, 3000LL << seed % 12);
    const TimeAxis axis(view, 0, 800);
    const int level = Tile::LevelFor(view, 800);
    // Besides the right level, finer and coarser tiles stand in for it.
    const int cached_level = std::max(0, level + seed % 5 - 2);
    TileCache cache(1 << 30);
    FillTiles(slices, view, cached_level, &cache);
    std::vector<Box> boxes;
    LayOutBoxes({.parts = cache.Parts(kLane, view, level)}, axis, &boxes);

    for (size_t i = 0; i < boxes.size(); ++i) {
      ASSERT_LT(boxes[i].left, boxes[i].right) << "seed " << seed;
      ASSERT_TRUE(i == 0 || boxes[i - 1].right <= boxes[i].left) << "seed " << seed;
    }
    const int bucket_columns = axis.Column(view.begin_ns + (int64_t{1} << cached_level)) + 1;
    for (const Item& slice : slices) {
      const int column = axis.Column(slice.start_ns + slice.dur_ns / 2);
      if (column < bucket_columns || column >= 800 - bucket_columns) continue;
      ASSERT_NE(BoxAt(boxes, column, bucket_columns), nullptr) << "seed " << seed;
    }
  }
}

TEST(Boxes, PanningChangesNoWidth) {
  std::mt19937_64 random(3);
  const std::vector<Item> slices = RandomSlices(random);
  const TimeSpan view = TimeSpan::Starting(slices[300].start_ns, 777'777);
  const int level = Tile::LevelFor(view, 1000);
  TileCache cache(1 << 30);
  FillTiles(slices, view.Padded(1), level, &cache);
  // Each box by its event, with its place counted from one fixed time.
  const auto boxes_in = [&](const TimeSpan& span) {
    const TimeAxis axis(span, 0, 1000);
    std::vector<Box> boxes;
    LayOutBoxes({.parts = cache.Parts(kLane, span, level)}, axis, &boxes);
    std::vector<std::tuple<int64_t, int, int>> middle;
    for (const Box& box : boxes) {
      if (!view.Padded(-0.25).Contains({box.item->start_ns, box.item->start_ns})) continue;
      middle.emplace_back(box.item->start_ns, box.left - axis.Column(view.begin_ns),
                          box.right - box.left);
    }
    return middle;
  };
  ASSERT_GT(boxes_in(view).size(), 20U);
  for (const int64_t delta_ns : {1, 333, 389, 1000, 54'321, -100'003}) {
    EXPECT_EQ(boxes_in(view.Shifted(delta_ns)), boxes_in(view)) << delta_ns;
  }
}

TEST(Boxes, SliversShareABoxThatCountsThemAndNamesTheLongest) {
  const Strip strip = StripOf({{100, 1}, {102, 3}, {106, 2}, {500, kStillOpen}});
  std::vector<Box> boxes;
  LayOutBoxes(ContentOver(strip, 900), TimeAxis({0, 1024}, 0, 64), &boxes);
  EXPECT_EQ(ColumnsOf(boxes), (std::vector<std::pair<int, int>>{{6, 7}, {31, 56}}));
  EXPECT_EQ(boxes[0].count, 3U);
  EXPECT_EQ(boxes[0].item->start_ns, 102);
}

TEST(Boxes, AnOverlayShowsTheInnerSliceOverTheOuter) {
  const Strip step = StripOf({{10, 80}});
  const Strip phase = StripOf({{30, 20}});
  std::vector<Box> boxes;
  OverlayBoxes(std::vector{ContentOver(phase), ContentOver(step)}, TimeAxis({0, 128}, 0, 128),
               &boxes);
  EXPECT_EQ(ColumnsOf(boxes), (std::vector<std::pair<int, int>>{{10, 30}, {30, 50}, {50, 90}}));
  EXPECT_EQ(boxes[1].item, phase.items.data());
}

TEST(Boxes, ASliceThatNeverEndedHidesNothingLater) {
  const Strip dead = StripOf({{10, kStillOpen}});
  const Strip later = StripOf({{30, 1}, {60, kStillOpen}});
  std::vector<Box> boxes;
  OverlayBoxes(std::vector{ContentOver(dead, 90), ContentOver(later, 90)},
               TimeAxis({0, 128}, 0, 128), &boxes);
  EXPECT_EQ(ColumnsOf(boxes),
            (std::vector<std::pair<int, int>>{{10, 30}, {30, 31}, {31, 60}, {60, 90}}));
}

TEST(Curve, SpansTheViewAndKeepsASpikeWithinOneColumn) {
  Strip strip = StripOf({{-900}, {-50}, {64}, {65}, {66}, {5000}});
  for (const double value : {1e9, 2.3, 2.5, 8.2, 2.1, -1e9})
    strip.samples.push_back({value, value, value});
  const Curve curve = LayOutCurve(ContentOver(strip, 9000), TimeAxis({0, 1024}, 0, 128));
  ASSERT_EQ(curve.steps.size(), 2U);
  EXPECT_LT(curve.steps[0].box.left, 0);
  EXPECT_GE(curve.steps[1].box.right, 128);
  EXPECT_EQ(curve.steps[1].sample.max, 8.2);
  EXPECT_EQ(curve.steps[1].sample.last, 2.1);
  EXPECT_EQ(std::pair(curve.low, curve.high), std::pair(2.0, 9.0));
}

TEST(Ticks, FallOnRoundTimes) {
  const struct {
    int64_t offset_ns;
    int64_t length_ns;
    bool wall;
    std::string labels;
  } cases[] = {
      {0, 4'000'000'000, false, "0 1s 2s 3s 4s"},
      {-300'000, 2'000'000, false, "-0.5ms 0 0.5ms 1.0ms 1.5ms"},
      {0, 80, false, "0 0.02us 0.04us 0.06us 0.08us"},
      {61'000'000'000, 3000, false, "1m01.000000s 1m01.000001s 1m01.000002s 1m01.000003s"},
      {0, 230'000'000'000, false, "0 1m00s 2m00s 3m00s"},
      {0, 200'000'000'000, true, "17:44:00 17:45:00 17:46:00 17:47:00"},
  };
  for (const auto& test : cases) {
    TimeStyle style{.origin_ns = kDateNs};
    if (test.wall) style.zone = absl::FixedTimeZone(8 * 3600);
    const TimeAxis axis(TimeSpan::Starting(kDateNs + test.offset_ns, test.length_ns), 0, 400);
    std::string labels;
    for (const Tick& tick : LayOutTicks(axis, style)) {
      if (!tick.label.empty()) labels += (labels.empty() ? "" : " ") + tick.label;
    }
    EXPECT_EQ(labels, test.labels);
  }
}

TEST(Ticks, StayFewOverAllOfTime) {
  const TimeAxis axis({-kTimeLimitNs, kTimeLimitNs}, 0, 1900);
  EXPECT_LT(LayOutTicks(axis, {.origin_ns = kDateNs}).size(), 200U);
}

TEST(TileCache, DropsTheLongestUnusedButNothingOfThisFrame) {
  TileCache cache(100'000);
  const Strip strip = StripOf(std::vector<Item>(1000));
  for (int index = 0; index < 20; ++index) {
    cache.Put(kLane, {3, index}, strip, 0, 1);
    ASSERT_NE(cache.Find(kLane, {3, 0}), nullptr);
    cache.EndFrame();
    ASSERT_LE(cache.bytes(), 100'000U);
  }
  EXPECT_EQ(cache.Find(kLane, {3, 1}), nullptr);
  EXPECT_NE(cache.Find(kLane, {3, 19}), nullptr);
}

}  // namespace
}  // namespace tracectl::gui
