#include "daemon/store/segment/segment.h"

#include <algorithm>
#include <random>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "daemon/store/segment/segment_builder.h"
#include "gmock/gmock.h"
#include "tests/support/status_matchers.h"

namespace tracectl {
namespace {

std::string DescribeStored(const Event& event, uint32_t lane) {
  return absl::StrJoin(std::tuple(event.ordinal, event.track, lane, event.start_ns, event.dur_ns,
                                  event.value, event.name, event.category, event.args, event.lines),
                       "|");
}

std::vector<std::string> StoredEvents(const Segment& segment) {
  std::vector<std::string> events;
  ForEachEvent(segment,
               [&](const Event& e, uint32_t lane) { events.push_back(DescribeStored(e, lane)); });
  std::ranges::sort(events);
  return events;
}

// Deals `count` random events out to `builders`, in runs, and returns them described.
std::vector<std::string> DealEvents(int count, std::mt19937& random,
                                    std::span<SegmentBuilder> builders) {
  std::vector<std::string> events;
  size_t builder = 0;
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    if (random() % (count / 5) == 0) builder = random() % builders.size();
    const uint32_t track = random() % 3;
    const std::string name = absl::StrCat("名字", random() % 20);
    const std::string args = random() % 4 == 0 ? "" : absl::StrCat("{\"n\":", random(), "}");
    const Event event{.kind = static_cast<EventKind>(track),
                      .track = track,
                      .ordinal = static_cast<uint64_t>(ordinal),
                      .start_ns = static_cast<int64_t>(random() % 100'000),
                      .dur_ns = track == 0 ? static_cast<int64_t>(random() % 100) - 1 : 0,
                      .value = track == 2 ? random() / 3.0 : 0,
                      .name = name,
                      .category = ordinal % 2 == 0 ? "" : "cat",
                      .args = args,
                      .lines = ordinal % 3 == 0 ? "one\ntwo" : ""};
    const uint32_t lane = track == 0 ? random() % 2 : 0;
    // Now and then one lands late, as a slice that was open for a while does.
    builders[random() % 3000 == 0 ? 0 : builder].Add(event, lane);
    events.push_back(DescribeStored(event, lane));
  }
  std::ranges::sort(events);
  return events;
}

absl::StatusOr<std::shared_ptr<const Segment>> Merged(
    const std::vector<std::shared_ptr<const Segment>>& inputs) {
  std::string bytes;
  const auto append = [&](absl::string_view more) {
    absl::StrAppend(&bytes, more);
    return absl::OkStatus();
  };
  RETURN_IF_ERROR(MergeSegments(inputs, append, {}));
  return Segment::Open(bytes);
}

TEST(SegmentTest, MergingKeepsEveryEventAsItWasAdded) {
  for (const int count : {10, 300, 20'000}) {
    std::mt19937 random(count);
    std::vector<SegmentBuilder> builders(3);
    const std::vector<std::string> expected = DealEvents(count, random, builders);
    ASSERT_OK_AND_ASSIGN(const auto merged,
                         Merged({builders[0].Build(), builders[1].Build(), builders[2].Build()}));
    EXPECT_EQ(StoredEvents(*merged), expected);
    EXPECT_EQ(merged->events(), expected.size());
    EXPECT_EQ(merged->next_ordinal(), expected.size());
    EXPECT_TRUE(merged->Verify());
  }
}

TEST(SegmentTest, FindsEventsAndFlowsFromEitherEnd) {
  SegmentBuilder builder;
  for (uint32_t i = 0; i < 2 * kStripRows; ++i) {
    builder.Add({.track = i % 2, .ordinal = i, .start_ns = i / 8, .dur_ns = 0, .name = "op"}, 0);
  }
  const Flow flow{{0, 100, 802}, {1, 50, 401}, 1};
  builder.AddFlow(flow.from, flow.to, {"launch", "ac2g"});
  const std::shared_ptr<const Segment> segment = builder.Build();

  EXPECT_EQ(segment->Find(flow.from)->row.ordinal, 802U);
  EXPECT_FALSE(segment->Find({0, 100, 801}));
  EXPECT_EQ(segment->label(1), (Label{"launch", "ac2g"}));
  const auto flows = [&](FlowEnd end, TimeRange starts) {
    std::vector<Flow> found;
    segment->ForEachFlow(end, starts, [&](const Flow& one) {
      found.push_back(one);
      return true;
    });
    return found;
  };
  EXPECT_THAT(flows(FlowEnd::kFrom, {100, 101}), testing::ElementsAre(flow));
  EXPECT_THAT(flows(FlowEnd::kTo, {50, 51}), testing::ElementsAre(flow));
  EXPECT_THAT(flows(FlowEnd::kTo, {51, 200}), testing::IsEmpty());
}

TEST(SegmentTest, AFlippedBitIsAlwaysNoticedAndNeverInventsAnEvent) {
  std::mt19937 random(1);
  SegmentBuilder builder;
  const std::vector<std::string> whole = DealEvents(1500, random, {&builder, 1});
  const std::string bytes(builder.Build()->bytes());
  int opened = 0;
  for (size_t at = 0; at < bytes.size(); at += 499) {
    std::string damaged = bytes;
    damaged[at] ^= 4;
    const auto segment = Segment::Open(damaged);
    if (!segment.ok()) continue;
    ++opened;
    ForEachEvent(**segment, [&](const Event& event, uint32_t /*lane*/) {
      ASSERT_LT(event.ordinal, whole.size());
      ASSERT_LT(event.start_ns, 100'000);
    });
    EXPECT_FALSE((*segment)->Verify()) << "byte " << at;
    EXPECT_EQ(Merged({*segment}).status().code(), absl::StatusCode::kDataLoss);
  }
  EXPECT_GT(opened, 10);
}

TEST(SegmentTest, RefusesACutOrNewerSegment) {
  std::string bytes(SegmentBuilder().Build()->bytes());
  EXPECT_OK(Segment::Open(bytes));
  EXPECT_TRUE(absl::IsDataLoss(Segment::Open(bytes.substr(0, bytes.size() - 1)).status()));
  EXPECT_TRUE(absl::IsDataLoss(Segment::Open(bytes.substr(8)).status()));
  EXPECT_TRUE(absl::IsDataLoss(Segment::Open(std::string()).status()));
  ++bytes[bytes.size() - 16];
  EXPECT_TRUE(absl::IsFailedPrecondition(Segment::Open(bytes).status()));
}

}  // namespace
}  // namespace tracectl
