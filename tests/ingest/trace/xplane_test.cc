#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "daemon/formats/importers.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/ingest/ingest_rig.h"
#include "tests/ingest/trace/loaded_text.h"
#include "tests/support/gzip.h"
#include "tests/support/status_matchers.h"
#include "tests/support/wire_bytes.h"

namespace tracectl::wire_bytes {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr int64_t kProfileStartNs = 1'750'000'000'000'000'001;

std::string XLine(int64_t id, absl::string_view name, int64_t start_ns, const std::string& events) {
  return Bytes(3, Number(1, id) + Bytes(2, name) + Number(3, start_ns) + events);
}

std::string XPlane(absl::string_view name, const std::string& fields) {
  return Bytes(1, Number(1, 7) + Bytes(2, name) + fields);
}

std::string HostPlane() {
  const std::string launch = XStat(2, Number(3, 9)) + XStat(3, Bytes(5, "grid:1"));
  return XPlane("/host:CPU",
                XLine(-5, "python", 100,
                      XEvent(1, 0, 900'000, XStat(1, Number(4, 12)) + XStat(4, Number(3, 1))) +
                          XEvent(2, 10'400, 20'200, launch) + XEvent(3, 50'000, 0)) +
                    XLine(6, "worker", 0, XEvent(4, 300'000, 1000, XStat(5, Number(3, 1)))) +
                    XNames(4, {"train", "launch", "分配\xFF", "run"}) +
                    XNames(5, {"step_num", "correlation_id", "kernel_details", "_p", "_c"}));
}

std::string GpuPlane() {
  const std::string details = XStat(1, Number(7, 4));
  return XPlane("/device:GPU:3",
                XLine(1, "Stream #1(Compute)", 200,
                      XEvent(1, 0, 5000, details + XStat(2, Number(3, 9))) +
                          XEvent(2, 6000, 5000, details) + XEvent(3, 12'000, 1000, XStat(3, ""))) +
                    XLine(2, "XLA Ops", 200, XEvent(1, 0, 5000, details)) +
                    XNames(4, {"gemm", "ncclDevKernel_AllReduce", "MemcpyH2D"}) +
                    XNames(5, {"kernel_details", "correlation_id", "memcpy_details", "grid:8"}));
}

std::string Profile() {
  return GpuPlane() + HostPlane() +
         XPlane("Task Environment", XNames(5, {"profile_start_time"}) +
                                        Bytes(6, Number(1, 1) + Number(3, kProfileStartNs))) +
         Bytes(4, "node7:6003");
}

std::vector<std::string> ProfileEvents(const LoadedText& loaded) {
  std::vector<std::string> events;
  events.reserve(loaded.events.size());
  for (const StoredEvent& event : loaded.events) {
    events.push_back(absl::StrCat(loaded.ProcessOf(event).pid, "/", loaded.TrackOf(event).name, " ",
                                  event.name, " ", event.row.start_ns - kProfileStartNs, "+",
                                  event.row.payload, " ", RoleName(event.role)));
  }
  return events;
}

TEST(XplaneTest, GivesTimesRolesArrowsAndHostHoweverItIsCutUpOrPacked) {
  for (const std::string& bytes : {Profile(), Gzip(Profile())}) {
    for (const size_t chunk_bytes : {1, 40, 1 << 20}) {
      ASSERT_OK_AND_ASSIGN(const LoadedText loaded, LoadText(bytes, {.chunk_bytes = chunk_bytes}));
      EXPECT_THAT(
          ProfileEvents(loaded),
          ElementsAre("3/Stream #1(Compute) gemm 200+5 compute",
                      "3/Stream #1(Compute) ncclDevKernel_AllReduce 206+5 communication",
                      "3/Stream #1(Compute) MemcpyH2D 212+1 copy", "3/XLA Ops gemm 200+5 overview",
                      "CPU/python train 100+900 step", "CPU/python launch 110+21 ",
                      "CPU/python 分配\uFFFD 150+0 ", "CPU/worker run 300+1 "));
      EXPECT_EQ(loaded.events[0].args, R"({"kernel_details":"grid:8","correlation_id":9})");
      EXPECT_EQ(loaded.TrackOf(loaded.events[6]).kind, EventKind::kInstant);
      EXPECT_THAT(loaded.arrows, ElementsAre("launch>gemm", "train>run"));
      EXPECT_EQ(loaded.trace.layout.processes[0].host, "node7");
      EXPECT_EQ(loaded.trace.clock, Clock::kWall);
      EXPECT_EQ(loaded.trace.state, SourceState::kComplete);
    }
  }
}

TEST(XplaneTest, ATpusWorkIsItsOperationsAlone) {
  const std::string fused =
      Bytes(4, Number(1, 6) + Bytes(2, Bytes(2, "%f = f32[] fusion()") + Bytes(4, "fusion.9") +
                                           Bytes(5, Number(1, 1) + Bytes(5, "all-gather fusion"))));
  std::string operations;
  for (const int type : {1, 2, 3, 4, 6}) operations += XEvent(type, type * 1000, 1000);
  const std::string plane =
      XPlane("/device:TPU:0",
             XLine(1, "XLA Ops", 0, operations) + XLine(2, "XLA Modules", 0, XEvent(5, 0, 9000)) +
                 XLine(3, "Async XLA Ops", 0, XEvent(4, 0, 9000)) +
                 XNames(4, {"while.1", "fusion.2", "all-reduce.3", "copy-start", "jit_f"}) + fused +
                 XNames(5, {"hlo_category"}));
  ASSERT_OK_AND_ASSIGN(const LoadedText loaded, LoadText(plane, {.file_name = "t1.xplane.pb"}));
  std::vector<Role> roles;
  roles.reserve(loaded.events.size());
  for (const StoredEvent& event : loaded.events) roles.push_back(event.role);
  EXPECT_THAT(roles, ElementsAre(Role::kNone, Role::kCompute, Role::kCommunication, Role::kCopy,
                                 Role::kCommunication, Role::kOverview, Role::kOverview));
  EXPECT_EQ(loaded.events[4].name, "fusion.9");
  EXPECT_THAT(loaded.events[4].args, HasSubstr(R"json("long_name":"%f = f32[] fusion()")json"));
  EXPECT_EQ(loaded.trace.layout.processes[0].host, "t1");
  EXPECT_EQ(loaded.trace.clock, Clock::kRelative);
}

TEST(XplaneTest, ACutFileKeepsItsWholePlanes) {
  const std::string bytes = GpuPlane() + HostPlane();
  for (size_t size = 1; size < bytes.size(); ++size) {
    if (size == GpuPlane().size()) continue;  // That is a whole profile.
    const auto loaded = LoadText(bytes.substr(0, size), {.file_name = "a.xplane.pb"});
    if (size < GpuPlane().size()) {
      EXPECT_THAT(std::string(loaded.status().message()), HasSubstr("still being written")) << size;
    } else {
      ASSERT_OK(loaded.status());
      EXPECT_EQ(loaded->events.size(), 4);
      EXPECT_EQ(loaded->trace.state, SourceState::kPartial) << size;
    }
  }
}

TEST(XplaneTest, ADamagedEventLosesNoOther) {
  const std::string events = XEvent(1, 0, 1000) + Bytes(4, "\x0F") + XEvent(1, 2000, 1000);
  ASSERT_OK_AND_ASSIGN(const LoadedText loaded,
                       LoadText(XPlane("/host:CPU", XLine(1, "t", 0, events) + XNames(4, {"a"}))));
  EXPECT_EQ(loaded.events.size(), 2);
  EXPECT_THAT(loaded.trace.message, HasSubstr("no valid Protocol Buffer"));
}

TEST(XplaneTest, RefusesManyEventsThatRepeatAHugeText) {
  std::string events;
  for (int i = 0; i < 2000; ++i) events += XEvent(1, i, 1, XStat(1, Number(7, 2)));
  const std::string names = XNames(4, {"a"}) + XNames(5, {"text", std::string(64 << 10, 'x')});
  const auto loaded = LoadText(XPlane("/host:CPU", XLine(1, "t", 0, events) + names));
  EXPECT_THAT(std::string(loaded.status().message()), HasSubstr("250 times"));
}

class XplaneBesideJsonTest : public testing::Test, public IngestRig {
 protected:
  static constexpr absl::string_view kJson = "run/node7.trace.json.gz";
  static constexpr absl::string_view kProfile = "run/node7.xplane.pb";

  void ExpectOnlyTheProfile() {
    EXPECT_THAT(States(),
                ElementsAre("run/node7.trace.json.gz: skipped", "run/node7.xplane.pb: complete"));
    EXPECT_THAT(Sources()[0].message, HasSubstr("repeats events of node7.xplane.pb"));
    EXPECT_TRUE(Sources()[0].extent.empty());
  }
};

TEST_F(XplaneBesideJsonTest, TheJsonGivesWayOnceTheProfileIsWhole) {
  dir.Write(kJson, Gzip(StepTrace(0, 3)));
  dir.Write(kProfile, Profile().substr(0, Profile().size() - 20));
  Start();
  EXPECT_THAT(States(),
              ElementsAre("run/node7.trace.json.gz: complete", "run/node7.xplane.pb: refused"));
  dir.Write(kProfile, Profile());
  ExpectOnlyTheProfile();
}

TEST_F(XplaneBesideJsonTest, LaterJsonIsSkippedForAsLongAsTheProfilesEventsAreKept) {
  dir.Write(kProfile, Profile());
  Start();
  ASSERT_OK(Wait());
  dir.Write(kJson, Gzip(StepTrace(0, 3)));
  ExpectOnlyTheProfile();
  Stop();
  Remove(kProfile);
  Start();
  ExpectOnlyTheProfile();
}

}  // namespace
}  // namespace tracectl::wire_bytes
