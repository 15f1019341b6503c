#include "daemon/migration/migration.h"

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <functional>
#include <map>
#include <random>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "daemon/ingest/rotation/resume_state.pb.h"
#include "daemon/store/segment/segment_builder.h"
#include "daemon/store/store.h"
#include "gmock/gmock.h"
#include "spdlog/spdlog.h"
#include "tests/support/faulty_file_system.h"
#include "tests/support/paths.h"
#include "tests/support/status_matchers.h"
#include "util/system/file.h"

namespace tracectl {
namespace {

using Disk = std::shared_ptr<FaultyFileSystem>;
using Fault = FaultyFileSystem::Fault;
using Survivors = FaultyFileSystem::Survivors;
using testing::HasSubstr;

constexpr char kToken[] = "hf_abcdefghijklmnopqrstuvwxyzABCDEFGH";

absl::StatusOr<std::unique_ptr<Store>> OpenStore(const Disk& disk) {
  spdlog::set_level(spdlog::level::off);
  return Store::Open({.state_dir = "/state",
                      .retention_time = absl::ZeroDuration(),
                      .min_free_bytes = 0,
                      .migrate = std::bind_front(MigrateStateDirectory, "reader"),
                      .commit_interval = absl::InfiniteDuration(),
                      .file_system = disk});
}

// Format 1 has no roles after its labels, and its reader passes over those of this one.
std::shared_ptr<const Segment> AsFormat1(SegmentBuilder& builder) {
  std::string bytes(builder.Build()->bytes());
  bytes[bytes.size() - sizeof(SegmentFooter) + offsetof(SegmentFooter, version)] = 1;
  return Segment::Open(std::move(bytes)).value();
}

SourceUpdate OldLog(uint64_t id, const std::string& host, size_t filler_bytes) {
  std::mt19937 random(1);
  std::string filler(filler_bytes, ' ');
  std::ranges::generate(filler, [&] { return '!' + random() % 90; });
  const std::string line = absl::StrCat("python train.py --hf_token ", kToken);
  SegmentBuilder events;
  events.Add({.ordinal = 0,
              .dur_ns = 5,
              .name = "step",
              .args = filler.empty() ? "" : "{}",
              .lines = filler},
             0);
  events.Add({.ordinal = 1,
              .start_ns = 7,
              .name = "launch",
              .args = absl::StrCat(R"({"command":")", line, R"("})"),
              .lines = line},
             1);
  SegmentBuilder open;
  open.Add({.ordinal = 2, .start_ns = 9, .dur_ns = kOpenDuration, .name = "save", .lines = line},
           0);
  stored::ResumeState state;
  state.mutable_live()->set_parser(line + " on gpu07");
  state.mutable_live()->set_unfinished_line(line);
  state.add_parts()->set_head_text(line);
  state.mutable_parts(0)->set_tail_text(line);
  return {.info = {.id = id, .path = "/train.log", .format = SourceFormat::kLog},
          .layout = std::make_shared<Layout>(Layout{{{.host = host}}, {{}}}),
          .open = AsFormat1(open),
          .added = AsFormat1(events),
          .resume_state = state.SerializeAsString()};
}

SourceUpdate OldJaxTrace(uint64_t id) {
  SegmentBuilder events;
  events.Add({.ordinal = 0, .dur_ns = 9, .name = "train", .args = R"({"step_num":"3"})"}, 0);
  events.Add({.ordinal = 1, .start_ns = 1, .name = "fusion"}, 1);
  events.Add({.track = 1, .ordinal = 2, .start_ns = 2, .name = "fusion"}, 0);
  events.AddFlow({0, 1, 1}, {1, 2, 2}, {"launch", "flow"});
  const Layout layout{{{.host = "reader"}, {.host = "gpu03"}},
                      {{}, {.process = 1, .device = Device::kGpu, .name = "Stream #7"}}};
  return {.info = {.id = id, .path = "/t.json", .format = SourceFormat::kTrace, .reader = "xla"},
          .layout = std::make_shared<Layout>(layout),
          .added = AsFormat1(events),
          .resume_state = ""};
}

Disk OldDirectory() {
  const auto disk = std::make_shared<FaultyFileSystem>();
  {
    const std::unique_ptr<Store> store = OpenStore(disk).value();
    store->Update(OldLog(1, "gpu07", 0));
    store->Update(OldLog(2, "an-earlier-reader", 50'000));
    store->Update(OldJaxTrace(3));
    store->SetSetting("watch /a", "");
  }
  disk->SetContent("VERSION", "tracectl store 1\n");
  disk->SetContent("damaged.db", kToken);
  return disk->AfterCrash(Survivors::kAll);
}

// One line for each event and flow.
std::vector<std::string> ContentOf(const Store& store) {
  std::vector<std::string> lines;
  for (const auto& source : store.snapshot()->sources) {
    for (const Segment* segment : source->VisibleSegments()) {
      ForEachEvent(*segment, [&](const Event& event, uint32_t lane) {
        const Process& process =
            source->layout->processes[source->layout->tracks[event.track].process];
        lines.push_back(absl::StrCat(
            source->info.id, ".", event.ordinal, " ", event.name, " lane=", lane,
            " role=", RoleName(event.role), " host=", process.host, process.logged ? " logged" : "",
            absl::StrContains(absl::StrCat(event.args, event.lines), kToken) ? " LEAK" : ""));
      });
      segment->ForEachFlow(FlowEnd::kTo, {}, [&](const Flow& flow) {
        lines.push_back(absl::StrCat(segment->label(flow.label).name, " to ", flow.to.ordinal));
        return true;
      });
    }
  }
  std::ranges::sort(lines);
  return lines;
}

void ExpectMigrates(const Disk& disk) {
  ASSERT_OK_AND_ASSIGN(const auto store, OpenStore(disk));
  EXPECT_THAT(
      ContentOf(*store),
      testing::ElementsAre(
          "1.0 step lane=0 role=step host=gpu07 logged",
          "1.1 launch lane=1 role=phase host=gpu07 logged",
          "1.2 save lane=0 role=pause host=gpu07 logged", "2.0 step lane=0 role=step host= logged",
          "2.1 launch lane=1 role=phase host= logged", "2.2 save lane=0 role=pause host= logged",
          "3.0 train lane=0 role=step host=", "3.1 fusion lane=1 role= host=",
          "3.2 fusion lane=0 role=compute host=gpu03", "launch to 2"));
  EXPECT_TRUE(store->settings().contains("watch /a"));
  EXPECT_THAT(store->usage().problems, testing::IsEmpty());
  std::map<std::string, std::string> files = disk->Contents();
  for (const auto& [name, content] : files)
    EXPECT_FALSE(absl::StrContains(content, kToken)) << name;
  EXPECT_EQ(files["VERSION"], "tracectl store 2\n");
  EXPECT_FALSE(files.contains("MIGRATING"));
}

class MigrationFaultTest : public testing::TestWithParam<Fault> {};

TEST_P(MigrationFaultTest, GoesOnAfterEveryFault) {
  const Disk old = OldDirectory();
  int call = 1;
  for (bool faulted = true; faulted && !HasFailure(); ++call) {
    SCOPED_TRACE(absl::StrCat("fault in call ", call));
    const Disk disk = old->AfterCrash(Survivors::kAll);
    disk->FailAt(call, GetParam());
    MigrateStateDirectory("reader", disk).IgnoreError();
    faulted = disk->fault_happened();
    for (const Survivors survivors : {Survivors::kNone, Survivors::kSome, Survivors::kAll}) {
      ExpectMigrates(disk->AfterCrash(survivors, call));
    }
  }
  EXPECT_GT(call, 30);
}

INSTANTIATE_TEST_SUITE_P(, MigrationFaultTest,
                         testing::Values(Fault::kError, Fault::kTorn, Fault::kPowerCut));

TEST(MigrationTest, AFullDiskLeavesTheOldFormat) {
  const Disk disk = OldDirectory();
  std::map<std::string, std::string> before = disk->Contents();
  before.erase("damaged.db");
  disk->SetCapacity(0);
  EXPECT_THAT(OpenStore(disk).status().ToString(), HasSubstr("needs 1 MiB of free space"));
  EXPECT_EQ(disk->Contents(), before);
  disk->SetCapacity(2 << 20);
  ExpectMigrates(disk);
}

TEST(MigrationTest, ADamagedSegmentCostsOnlyItself) {
  const Disk disk = OldDirectory();
  for (auto [name, content] : disk->Contents()) {
    if (!absl::EndsWith(name, ".seg")) continue;
    content.at(10'000) ^= 1;
    disk->SetContent(name, content);
  }
  ASSERT_OK_AND_ASSIGN(const auto store, OpenStore(disk));
  EXPECT_TRUE(store->History(2).damaged);
  EXPECT_EQ(ContentOf(*store).size(), 8);
}

TEST(MigrationTest, PurgesWhatTheFirstReleaseCopied) {
  const auto disk = std::make_shared<FaultyFileSystem>();
  for (const auto& file :
       std::filesystem::directory_iterator(std::string(kSourceDir) + "/tests/ingest/format_1")) {
    disk->SetContent(file.path().filename(), ReadWholeFile(file.path(), 1 << 20).value());
  }
  ASSERT_THAT(disk->Contents().at("catalog.db-wal"), HasSubstr("traceEvents"));
  ASSERT_OK_AND_ASSIGN(const auto store, OpenStore(disk));
  EXPECT_THAT(ContentOf(*store),
              testing::AllOf(testing::SizeIs(9010), testing::Contains(HasSubstr("role=step"))));
  for (const auto& [name, content] : disk->Contents()) {
    EXPECT_FALSE(absl::StrContains(content, "traceEvents")) << name;
  }
}

}  // namespace
}  // namespace tracectl
