#include "daemon/query/events/listings.h"

#include "absl/strings/str_cat.h"
#include "daemon/query/events/change_tracker.h"
#include "gmock/gmock.h"
#include "tests/support/snapshot_builder.h"

namespace tracectl {
namespace {

class ListingsTest : public testing::Test {
 protected:
  SourceBuilder& AddRank(int rank, SourceFormat format, const std::string& run = "job") {
    SourceBuilder& source = builder_.AddSource(absl::StrCat("file", files_++), format, run);
    source.info.modified_ns = files_;
    source.AddTrack({.name = "never used"}, rank);
    const uint32_t track = source.AddTrack({.tid = "7"}, rank);
    for (int i = 0; i <= rank; ++i) {
      source.Add({.track = track, .start_ns = 100 * rank, .dur_ns = 10, .name = "op"});
    }
    return source;
  }

  std::vector<std::string> Tracks(const v1::Filter& filter) {
    const auto listing = ListTracks(**Selection::Make(builder_.Build(), filter), {});
    std::vector<std::string> tracks;
    for (const v1::Track& track : listing->tracks()) {
      tracks.push_back(absl::StrCat(track.source(), " ", track.name(), " ", track.lanes()));
    }
    return tracks;
  }

  SnapshotBuilder builder_;
  int files_ = 0;
};

TEST_F(ListingsTest, TracksGoByRankWithLogsFirst) {
  AddRank(10, SourceFormat::kTrace);
  AddRank(2, SourceFormat::kTrace);
  AddRank(2, SourceFormat::kLog);
  EXPECT_THAT(Tracks({}),
              testing::ElementsAre("file2 thread 7 3", "file1 thread 7 3", "file0 thread 7 11"));
  v1::Filter filter;
  *filter.mutable_range() = AbsoluteRange({210, 2000});
  EXPECT_THAT(Tracks(filter), testing::ElementsAre("file0 thread 7 11"));
}

TEST_F(ListingsTest, RunsSumTheirSourcesAndTheNewestComesLast) {
  AddRank(1, SourceFormat::kLog, "b");
  AddRank(0, SourceFormat::kLog, "b").info.state = SourceState::kLive;
  AddRank(3, SourceFormat::kTrace, "a");
  const v1::ListRunsResponse runs = RunsOf(ListSources(**Selection::Make(builder_.Build(), {})));
  ASSERT_EQ(runs.runs_size(), 2);
  EXPECT_EQ(runs.runs(0).name(), "b");
  EXPECT_TRUE(runs.runs(0).live());
  EXPECT_EQ(runs.runs(0).events(), 3U);
  EXPECT_THAT(runs.runs(0).ranks(), testing::ElementsAre(0, 1));
  EXPECT_EQ(runs.runs(0).extent().last_ns(), 110);
  EXPECT_EQ(runs.extent().last_ns(), 310);
}

TEST_F(ListingsTest, SubscribersHearOnlyOfTheirRunsAndWhetherToListAgain) {
  SourceBuilder& log = AddRank(0, SourceFormat::kLog);
  AddRank(0, SourceFormat::kLog, "other");
  Snapshot snapshot = *builder_.Build();
  v1::Filter filter;
  filter.add_runs("job");
  ChangeTracker tracker(filter);
  EXPECT_TRUE(tracker.Next(snapshot)->structure());

  snapshot.sources[1] = std::make_shared<Source>(*snapshot.sources[1]);
  EXPECT_FALSE(tracker.Next(snapshot));

  const auto grow = [&](int64_t start_ns) {
    log.Add({.track = 1, .start_ns = start_ns, .dur_ns = 10});
    Source grown = *log.Build();
    grown.layout = snapshot.sources[0]->layout;
    snapshot.sources[0] = std::make_shared<Source>(grown);
    return *tracker.Next(snapshot);
  };
  const v1::Change same_lane = grow(50);
  EXPECT_FALSE(same_lane.structure());
  EXPECT_EQ(same_lane.extent().last_ns(), 60);
  EXPECT_TRUE(grow(55).structure());

  EXPECT_FALSE(tracker.Next({.sources = {snapshot.sources[1]}, .whole = false}));
  const auto trimmed = std::make_shared<Source>(*snapshot.sources[0]);
  trimmed->info.extent.first_ns = 50;
  EXPECT_EQ(tracker.Next({.sources = {trimmed}, .whole = false})->extent().first_ns(), 50);

  snapshot.sources.erase(snapshot.sources.begin());
  EXPECT_TRUE(tracker.Next(snapshot)->structure());
}

}  // namespace
}  // namespace tracectl
