#include "daemon/index/strip.h"

#include <algorithm>
#include <map>
#include <random>

#include "gtest/gtest.h"
#include "tests/index/stored_bytes.h"

namespace tracectl {
namespace {

// Bursts at many scales, on both sides of 0, with ties, overlaps and open slices.
std::vector<Row> RandomRows(EventKind kind, std::mt19937_64& random) {
  std::vector<Row> rows(1 + random() % (random() % 4 == 0 ? 3000 : 200));
  int64_t time_ns = random() % 2 == 0 ? -20'000 : 1'700'000'000'000'000'000;
  uint64_t gap_ns = 1;
  for (size_t i = 0; i < rows.size(); ++i) {
    if (random() % 40 == 0) gap_ns = uint64_t{1} << random() % 20;
    time_ns += random() % gap_ns;
    int64_t payload = 0;
    if (kind == EventKind::kCounter) payload = CounterPayload(random() % 100 - 50.5);
    if (kind == EventKind::kSlice) payload = random() % (uint64_t{1} << random() % 24);
    if (kind == EventKind::kSlice && random() % 2000 == 0) payload = kOpenDuration;
    rows[i] = {time_ns, payload, i, static_cast<uint32_t>(random() % 9)};
  }
  return rows;
}

class StripTest : public testing::TestWithParam<EventKind> {
 protected:
  // Calls `check(rows, strip, random)` on many strips.
  template <typename Check>
  void ForRandomStrips(const Check& check) {
    for (int seed = 0; seed < 40; ++seed) {
      SCOPED_TRACE(testing::Message() << "seed " << seed);
      std::mt19937_64 random(seed);
      const std::vector<Row> rows = RandomRows(GetParam(), random);
      std::string bytes;
      const StripEntry entry = EncodeStrip(GetParam(), rows, &bytes);
      const StoredBytes stored(bytes);
      check(rows, Strip(stored.checked(), entry), random);
      ASSERT_FALSE(stored.checked().damaged() || HasFailure());
    }
  }

  static int64_t ReachOf(const Row& row) { return Reach(GetParam(), row.start_ns, row.payload); }
};

TEST_P(StripTest, CursorFindsWhatAScanDoes) {
  ForRandomStrips([](const std::vector<Row>& rows, const Strip& strip, std::mt19937_64& random) {
    for (int round = 0; round < 20; ++round) {
      const Row& edge = rows[random() % rows.size()];
      const int64_t begin_ns = round % 2 == 0 || edge.payload < 0 ? edge.start_ns : ReachOf(edge);
      const TimeRange range{begin_ns, begin_ns + static_cast<int64_t>(random() % (1 << round))};
      std::vector<Row> expected;
      for (const Row& row : rows) {
        if (row.start_ns < range.end_ns && ReachOf(row) > range.begin_ns) expected.push_back(row);
      }
      std::vector<Row> found;
      StripCursor cursor(strip, range);
      for (std::span more = cursor.Next(); !more.empty(); more = cursor.Next()) {
        found.insert(found.end(), more.begin(), more.end());
      }
      EXPECT_EQ(found, expected);
      EXPECT_TRUE(expected.empty() || strip.entry().MayOverlap(range));
    }
  });
}

TEST_P(StripTest, FurthestReachingIsTheFirstOfTheFurthest) {
  ForRandomStrips([](const std::vector<Row>& rows, const Strip& strip, std::mt19937_64& random) {
    EXPECT_EQ(strip.FurthestReaching(0), std::nullopt);
    for (const size_t end :
         {rows.size(), 1 + random() % rows.size(), std::min<size_t>(rows.size(), 256)}) {
      EXPECT_EQ(strip.FurthestReaching(end),
                *std::ranges::max_element(std::span(rows).first(end), {}, ReachOf));
    }
  });
}

TEST_P(StripTest, SummaryAgreesWithTheRowsAtEveryZoom) {
  ForRandomStrips([](const std::vector<Row>& rows, const Strip& strip, std::mt19937_64& random) {
    for (uint32_t shift = 0; shift <= 62; shift += shift < 26 ? 1 : 12) {
      const int64_t from_ns = rows[random() % rows.size()].start_ns >> shift << shift;
      std::map<int64_t, Bucket> by_index;
      for (const Row& row : rows) {
        if (row.start_ns < from_ns) continue;
        const Bucket one = Bucket::Of(GetParam(), row);
        const auto [bucket, is_new] = by_index.emplace(row.start_ns >> shift, one);
        if (!is_new) bucket->second.Absorb(GetParam(), one);
      }
      std::vector<Bucket> expected;
      expected.reserve(by_index.size());
      for (const auto& [index, bucket] : by_index) expected.push_back(bucket);
      std::vector<Bucket> found;
      strip.Summarize(strip.LowerBound(from_ns), rows.size(), shift, &found);
      EXPECT_EQ(found, expected) << "shift " << shift;
    }
  });
}

INSTANTIATE_TEST_SUITE_P(Kinds, StripTest,
                         testing::Values(EventKind::kSlice, EventKind::kInstant,
                                         EventKind::kCounter));

TEST(StripCostTest, AWideViewReadsNoRows) {
  std::vector<Row> rows(kStripRows);
  for (uint32_t i = 0; i < kStripRows; ++i) rows[i] = {i * 1000LL + i % 7, i % 900, i, i % 50};
  std::string bytes;
  const StripEntry entry = EncodeStrip(EventKind::kSlice, rows, &bytes);
  StoredBytes stored(bytes);
  // The rows fill these pages, so reading any of them would fail.
  for (size_t page = 4; page < 30; ++page) stored.Flip(page * kPageBytes);

  std::vector<Bucket> buckets;
  Strip(stored.checked(), entry).Summarize(0, kStripRows, 20, &buckets);
  EXPECT_EQ(buckets.size(), 32U);
  EXPECT_FALSE(stored.checked().damaged());
}

}  // namespace
}  // namespace tracectl
