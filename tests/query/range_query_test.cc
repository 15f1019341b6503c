#include "daemon/query/events/range_query.h"

#include <atomic>

#include "absl/strings/str_cat.h"
#include "daemon/query/events/find_hit.h"
#include "daemon/query/events/scan.h"
#include "gmock/gmock.h"
#include "tests/query/random_world.h"
#include "tests/support/snapshot_builder.h"
#include "tests/support/status_matchers.h"

namespace tracectl {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

// Returns `describe(batch, i)` for each event that the query sends for `snapshot`.
template <typename Describe>
std::vector<std::string> Sent(RangeQuery& query, std::shared_ptr<const Snapshot> snapshot,
                              const Describe& describe) {
  std::vector<std::string> sent;
  EXPECT_OK(query.SendNew(std::move(snapshot), {}, [&](const v1::EventBatch& batch) {
    for (int i = 0; i < batch.ids_size(); ++i) sent.push_back(describe(batch, i));
    return absl::OkStatus();
  }));
  return sent;
}

std::string NameAndDuration(const v1::EventBatch& batch, int i) {
  return absl::StrCat(batch.labels(batch.label_indexes(i)).name(), " ", batch.durs_ns(i));
}

TEST(RangeQueryTest, QueryAndCountAgreeWithAPlainScan) {
  size_t compared = 0;
  for (int seed = 0; seed < 15; ++seed) {
    RandomWorld world(seed);
    for (int round = 0; round < 30; ++round) {
      v1::QueryRequest request;
      *request.mutable_filter() = world.RandomFilter();
      if (round % 2 == 0) *request.mutable_search() = world.RandomSearch();
      SCOPED_TRACE(absl::StrCat("seed ", seed, ": ", request.ShortDebugString()));
      std::vector<std::string> expected;
      for (const PlainEvent& e : world.Scan(request.filter(), request.search())) {
        expected.push_back(absl::StrCat(e.id, e.track_key, e.name, " ", e.dur_ns, e.value, e.args));
      }
      RangeQuery query(request);
      ASSERT_EQ(Sent(query, world.snapshot(),
                     [](const v1::EventBatch& batch, int i) {
                       return absl::StrCat(batch.ids(i), batch.tracks(batch.track_indexes(i)).key(),
                                           NameAndDuration(batch, i), batch.values(i),
                                           batch.args(i));
                     }),
                expected);
      ASSERT_OK_AND_ASSIGN(const auto selection,
                           Selection::Make(world.snapshot(), request.filter(),
                                           request.has_search() ? &request.search() : nullptr));
      ASSERT_EQ(CountEvents(*selection, 0, {})->count(), expected.size());
      compared += expected.size();
    }
  }
  EXPECT_GT(compared, 10'000U);
}

TEST(FindHitTest, StepsThroughTheHitsOfAPlainScanInBothDirections) {
  for (int seed = 0; seed < 60; ++seed) {
    RandomWorld world(seed);
    v1::FindHitRequest request;
    *request.mutable_filter() = world.RandomFilter();
    *request.mutable_search() = world.RandomSearch();
    request.set_backward(seed % 2 == 1);
    std::vector<PlainEvent> hits = world.Scan(request.filter(), request.search());
    if (request.backward()) std::ranges::reverse(hits);
    if (seed % 3 == 0 && !hits.empty()) {
      const int64_t from_ns = hits[hits.size() / 2].start_ns;
      request.set_from_ns(from_ns);
      std::erase_if(hits,
                    [&](auto& hit) { return (hit.start_ns >= from_ns) == request.backward(); });
    }
    hits.emplace_back();  // After the last hit, there is none.
    for (const PlainEvent& hit : hits) {
      ASSERT_EQ(FindHit(world.snapshot(), request, {})->hit().id(), hit.id) << "seed " << seed;
      request.set_from_id(hit.id);
    }
  }
}

TEST(FindHitTest, PagesByTimeOrByDurationAgreeWithASortedScanAlsoWhenMerged) {
  size_t compared = 0;
  for (int seed = 0; seed < 40; ++seed) {
    RandomWorld world(seed);
    v1::FindHitRequest request;
    *request.mutable_filter() = world.RandomFilter();
    request.set_backward(seed % 2 == 1);
    request.set_by_duration(seed % 4 < 2);
    request.set_further(world.random() % 40);
    std::vector<PlainEvent> hits = world.Scan(request.filter());
    // As unsigned, the -1 of an open slice is the longest.
    const auto length = [](const PlainEvent& hit) { return static_cast<uint64_t>(hit.dur_ns); };
    if (request.by_duration()) std::ranges::stable_sort(hits, {}, length);
    if (request.backward()) std::ranges::reverse(hits);

    for (size_t at = 0; at < hits.size();) {
      v1::FindHitResponse page = *FindHit(world.snapshot(), request, {});
      v1::FindHitResponse merged;
      for (const auto& source : world.snapshot()->sources) {
        v1::FindHitRequest share = request;
        share.mutable_filter()->add_sources(SourceKey(source->info.id));
        MergeHits(request, *FindHit(world.snapshot(), share, {}), &merged);
      }
      ASSERT_EQ(merged.SerializeAsString(), page.SerializeAsString()) << "seed " << seed;
      ASSERT_EQ(page.further_size(), std::min<size_t>(request.further(), hits.size() - at - 1));
      ASSERT_EQ(page.hit().id(), hits[at++].id) << "seed " << seed;
      for (const v1::Event& hit : page.further())
        ASSERT_EQ(hit.id(), hits[at++].id) << "seed " << seed;
      request.set_from_id(hits[at - 1].id);
      request.set_from_dur_ns(hits[at - 1].dur_ns);
      if (hits[at - 1].dur_ns < 0) request.clear_from_dur_ns();
    }
    compared += hits.size();
  }
  EXPECT_GT(compared, 1000U);
}

TEST(RangeQueryTest, RelativeRangesCountFromTheRunWhateverElseIsFiltered) {
  SnapshotBuilder builder;
  SourceBuilder& early = builder.AddSource("early");
  early.Add({.track = early.AddTrack({}, 0), .start_ns = 1000, .dur_ns = 1, .name = "first"});
  SourceBuilder& late = builder.AddSource("late");
  const uint32_t track = late.AddTrack({}, 1);
  late.Add({.track = track, .start_ns = 1100, .dur_ns = 2, .name = "middle"});
  late.Add({.track = track, .start_ns = 1200, .dur_ns = 3, .name = "last"});
  SourceBuilder& relative = builder.AddSource("jax");
  relative.info.clock = Clock::kRelative;
  relative.Add({.track = relative.AddTrack({}), .start_ns = 5, .dur_ns = 1, .name = "near 0"});

  v1::QueryRequest request;
  request.mutable_filter()->add_ranks(1);
  request.mutable_filter()->mutable_range()->mutable_begin()->set_after_first_ns(100);
  request.mutable_filter()->mutable_range()->mutable_end()->set_before_last_ns(3);
  RangeQuery query(request);
  EXPECT_THAT(Sent(query, builder.Build(), NameAndDuration), ElementsAre("middle 2"));
}

TEST(RangeQueryTest, SaysSoIfASearchGivesUpOnAnEvent) {
  SnapshotBuilder builder;
  SourceBuilder& source = builder.AddSource("trace");
  const uint32_t track = source.AddTrack({});
  const std::string costly = std::string(40, 'a') + "!b";
  source.Add({.track = track, .start_ns = 1, .dur_ns = 1, .name = costly});
  source.Add({.track = track, .start_ns = 2, .dur_ns = 1, .name = "aab"});
  v1::FindHitRequest request;
  request.mutable_search()->set_text("^(a+)+b");
  request.mutable_search()->set_regex(true);
  ASSERT_OK_AND_ASSIGN(const auto found, FindHit(builder.Build(), request, {}));
  EXPECT_EQ(found.hit().label().name(), "aab");
  ASSERT_EQ(found.gaps_size(), 1);
  EXPECT_THAT(found.gaps(0).message(), testing::HasSubstr("backtracks too much"));
}

TEST(RangeQueryTest, StopsWhenCancelledOrWhenTheReaderIsGone) {
  SnapshotBuilder builder;
  SourceBuilder& source = builder.AddSource("trace");
  const uint32_t track = source.AddTrack({});
  for (int i = 0; i < 50'000; ++i) source.Add({.track = track, .start_ns = i, .dur_ns = 1});
  const auto snapshot = builder.Build();

  std::atomic<int> batches = 0;
  const auto count = [&](const v1::EventBatch&) {
    ++batches;
    return absl::OkStatus();
  };
  const Cancellation after_one([&] { return batches > 0; });
  EXPECT_TRUE(absl::IsCancelled(RangeQuery({}).SendNew(snapshot, after_one, count)));
  EXPECT_LT(batches, 6);
  const auto gone = [](const v1::EventBatch&) { return absl::AbortedError("gone"); };
  EXPECT_TRUE(absl::IsAborted(RangeQuery({}).SendNew(snapshot, {}, gone)));
}

class FollowTest : public testing::Test {
 protected:
  FollowTest() {
    source_.info = {.id = 1, .format = SourceFormat::kLog, .state = SourceState::kLive};
    source_.layout = std::make_shared<Layout>(Layout{{Process{}}, {Track{}}});
  }

  static std::shared_ptr<const Segment> SegmentOf(const std::vector<Event>& events) {
    SegmentBuilder builder;
    for (const Event& event : events) builder.Add(event, event.ordinal);
    return builder.Build();
  }

  std::vector<std::string> News() {
    return Sent(query_,
                std::make_shared<Snapshot>(Snapshot{0, {std::make_shared<Source>(source_)}}),
                NameAndDuration);
  }

  Source source_;
  RangeQuery query_{[] {
    v1::QueryRequest request;
    request.set_follow(true);
    return request;
  }()};
};

TEST_F(FollowTest, SendsEachEventOnceAndAnOpenSliceAgainWhenItCloses) {
  const Event step{.ordinal = 0, .start_ns = 10, .dur_ns = kOpenDuration, .name = "step"};
  const Event forward{.ordinal = 1, .start_ns = 11, .dur_ns = 2, .name = "forward"};
  Event closed = step;
  closed.dur_ns = 9;

  source_.open = SegmentOf({step});
  EXPECT_THAT(News(), ElementsAre("step -1"));
  source_.segments = {SegmentOf({forward})};
  EXPECT_THAT(News(), ElementsAre("forward 2"));

  source_.provisional = SegmentOf({closed});
  EXPECT_THAT(News(), IsEmpty());

  source_.open = source_.provisional = nullptr;
  source_.segments = {SegmentOf({forward, closed})};
  EXPECT_THAT(News(), ElementsAre("step 9"));
  EXPECT_THAT(News(), IsEmpty());

  ++source_.info.generation;
  EXPECT_THAT(News(), ElementsAre("step 9", "forward 2"));
}

}  // namespace
}  // namespace tracectl
