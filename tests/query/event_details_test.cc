#include "daemon/query/events/event_details.h"

#include "absl/strings/str_cat.h"
#include "daemon/query/events/flows.h"
#include "daemon/query/keys.h"
#include "gmock/gmock.h"
#include "tests/support/snapshot_builder.h"
#include "tests/support/status_matchers.h"

namespace tracectl {
namespace {

class EventDetailsTest : public testing::Test {
 protected:
  EventDetailsTest() {
    SourceBuilder& source = builder_.AddSource("trace.json");
    const uint32_t thread = source.AddTrack({.tid = "7"});
    const uint32_t marks = source.AddTrack({.kind = EventKind::kInstant, .tid = "7"});
    const uint32_t stream = source.AddTrack({.device = Device::kGpu, .tid = "9"});
    launch_ = source.Add({.track = thread, .start_ns = 100, .dur_ns = 30, .name = "launch"});
    step_ = source.Add({.track = thread,
                        .start_ns = 100,
                        .dur_ns = 100,
                        .name = "step",
                        .args = R"({"loss": nan, "n": 1,})",
                        .lines = "begin\nend \xff"});
    source.Add({.track = thread, .start_ns = 120, .dur_ns = 30, .name = "overlapping"});
    source.Add({.track = thread, .start_ns = 190, .dur_ns = 50, .name = "not inside"});
    mark_ = source.Add({.track = marks, .start_ns = 105, .name = "mark"});
    for (const int64_t start_ns : {400, 300}) {
      kernel_ = source.Add({.track = stream, .start_ns = start_ns, .dur_ns = 5, .name = "kernel"});
      source.AddFlow(launch_, kernel_);
    }
    snapshot_ = builder_.Build();
  }

  absl::StatusOr<v1::GetEventResponse> Get(const EventKey& key, uint32_t generation = 0) {
    v1::GetEventRequest request;
    FormatEventId({1, generation, key}, request.mutable_id());
    return GetEvent(snapshot_, request, {});
  }

  std::vector<int64_t> FlowTargets(TimeRange range, const std::string& name = "*") {
    v1::Filter filter;
    *filter.mutable_range() = AbsoluteRange(range);
    filter.add_names(name);
    std::vector<int64_t> targets;
    EXPECT_OK(
        ListFlows(**Selection::Make(snapshot_, filter), {}, {}, [&](const v1::FlowBatch& batch) {
          for (const auto& flow : batch.flows()) targets.push_back(flow.to().start_ns());
          return absl::OkStatus();
        }));
    std::ranges::sort(targets);
    return targets;
  }

  SnapshotBuilder builder_;
  std::shared_ptr<const Snapshot> snapshot_;
  EventKey launch_, step_, mark_, kernel_;
};

TEST_F(EventDetailsTest, SelfTimeLeavesOutTheUnionOfWhatIsInside) {
  ASSERT_OK_AND_ASSIGN(const auto step, Get(step_));
  EXPECT_EQ(step.self_ns(), 50);
  EXPECT_FALSE(step.has_parent());
  EXPECT_EQ(step.args(), R"({"loss": "nan", "n": 1})");
  EXPECT_THAT(step.lines(), testing::ElementsAre("begin", "end \uFFFD"));
}

TEST_F(EventDetailsTest, ParentsComeFromContainmentNotFromLanes) {
  ASSERT_OK_AND_ASSIGN(const auto launch, Get(launch_));
  EXPECT_EQ(launch.event().lane(), 0U);
  EXPECT_EQ(launch.parent().label().name(), "step");
  EXPECT_EQ(Get(mark_)->parent().label().name(), "launch");
}

TEST_F(EventDetailsTest, FlowsAreSeenFromBothEnds) {
  ASSERT_OK_AND_ASSIGN(const auto launch, Get(launch_));
  ASSERT_EQ(launch.outgoing_size(), 2);
  EXPECT_EQ(launch.outgoing(0).to().start_ns(), 300);
  EXPECT_EQ(Get(kernel_)->incoming(0).from().id(), launch.event().id());
  EXPECT_EQ(Get(step_)->outgoing_size(), 0);
}

TEST_F(EventDetailsTest, AFlowIsListedOnceIfEitherEndIsSelected) {
  EXPECT_THAT(FlowTargets({}), testing::ElementsAre(300, 400));
  EXPECT_THAT(FlowTargets({110, 120}), testing::ElementsAre(300, 400));
  EXPECT_THAT(FlowTargets({302, 350}), testing::ElementsAre(300));
  EXPECT_THAT(FlowTargets({}, "kernel"), testing::ElementsAre(300, 400));
  EXPECT_THAT(FlowTargets({130, 300}), testing::IsEmpty());
}

TEST_F(EventDetailsTest, APlaceNamesTheSameEventAsItsId) {
  v1::GetEventRequest request;
  request.mutable_place()->set_track_key(TrackKey(1, step_.track));
  request.mutable_place()->set_lane(1);
  request.mutable_place()->set_start_ns(100);
  EXPECT_EQ(GetEvent(snapshot_, request, {})->event().id(), Get(step_)->event().id());
}

TEST_F(EventDetailsTest, TellsStaleIdsFromMalformedOnes) {
  EXPECT_TRUE(absl::IsNotFound(Get(step_, 1).status()));
  EXPECT_TRUE(absl::IsNotFound(Get({99, 100, 1}).status()));
  v1::GetEventRequest request;
  request.set_id("step");
  EXPECT_TRUE(absl::IsInvalidArgument(GetEvent(snapshot_, request, {}).status()));
}

}  // namespace
}  // namespace tracectl
