#include "daemon/ingest/ingester.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <chrono>
#include <ctime>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "daemon/ingest/sources/source_registry.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/ingest/ingest_rig.h"
#include "tests/support/gzip.h"
#include "tests/support/process.h"
#include "tests/support/status_matchers.h"
#include "util/system/file.h"
#include "util/system/mount.h"

namespace {

// Reads of the files with this mode hang, as on a dead mount, or fail with `read_error`.
constexpr mode_t kTroubledMode = 0741;
std::atomic<bool> reads_hang = false;
std::atomic<int> read_error = 0;
std::atomic<int> clock_ahead_seconds = 0;

}  // namespace

// These take the place of the C library's in this test program.
// NOLINTBEGIN(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
extern "C" ssize_t pread(int fd, void* buffer, size_t size, off_t offset) {
  struct stat info{};
  if ((reads_hang || read_error != 0) && fstat(fd, &info) == 0 &&
      (info.st_mode & 0777) == kTroubledMode) {
    while (reads_hang) usleep(1000);
    errno = read_error;
    if (errno != 0) return -1;
  }
  return syscall(SYS_pread64, fd, buffer, size, offset);
}

extern "C" int clock_gettime(clockid_t clock, timespec* time) {
  const int result = syscall(SYS_clock_gettime, clock, time);
  if (clock == CLOCK_REALTIME) time->tv_sec += clock_ahead_seconds;
  return result;
}
// NOLINTEND(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)

namespace tracectl {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class IngesterTest : public testing::Test, public IngestRig {
 protected:
  ~IngesterTest() override {
    reads_hang = false;
    read_error = 0;
    clock_ahead_seconds = 0;
  }

  void StartIdle() {
    options.config.watches.clear();
    Start();
  }
  absl::Status Watch(absl::string_view name, WatchSpec spec = {}) {
    spec.paths = {dir.Path(name)};
    return ingester->Watch(spec);
  }
  std::vector<std::string> Runs() {
    std::vector<std::string> runs;
    for (const SourceInfo& info : Sources()) runs.push_back(info.run);
    return runs;
  }
  void Link(absl::string_view target, absl::string_view name) {
    std::filesystem::create_symlink(dir.Path(target), dir.Path(name));
  }
  void WriteTroubled(const std::string& name, const std::string& content) {
    ASSERT_EQ(chmod(dir.Write(name, content).c_str(), kTroubledMode), 0);
  }
};

TEST_F(IngesterTest, TellsFilesByContent) {
  dir.Write("run/a.log", StepTrace(1, 2));
  dir.Write("run/b.json", StepLines(2, 3));
  dir.Write("run/c", Gzip(StepTrace(3, 4)));
  dir.Write("run/config.json", R"({"hidden_size": 4096})");
  dir.Write("run/d.json.tmp", StepTrace(4, 5));
  dir.Write("run/empty.err", "");
  dir.Write("run/model.pt", std::string("PK\3\4\0\0", 6));
  ASSERT_EQ(mkfifo(dir.Path("run/pipe.log").c_str(), 0600), 0);
  dir.Write("run/训练\xff.log", StepLines(5, 6));
  Start();
  EXPECT_THAT(States(), ElementsAre("run/a.log: complete", "run/b.json: live", "run/c: complete",
                                    "run/config.json: skipped", "run/d.json.tmp: skipped",
                                    "run/empty.err: skipped", "run/model.pt: skipped",
                                    "run/pipe.log: skipped", "run/训练\uFFFD.log: live"));
  Rename("run/d.json.tmp", "run/d.json");
  Remove("run/model.pt");
  EXPECT_EQ(StepsAfterWait(), ClosedSteps(1, 6));
  EXPECT_EQ(Sources().size(), 8);
}

TEST_F(IngesterTest, WarnsOfFilesThatShouldHaveHadEvents) {
  dir.Write("run/again.json", StepTrace(1, 2));
  dir.Write("run/killed.json", "");
  dir.Write("run/killed.json.gz", Gzip(StepTrace(1, 2)).substr(0, 10));
  const std::string left = dir.Write("run/left.json.tmp", StepTrace(2, 3));
  std::filesystem::last_write_time(left,
                                   std::filesystem::last_write_time(left) - std::chrono::hours(1));
  dir.Write("run/trace_3.json", R"({"error": "out of memory"})");
  dir.Write("run/train.log.zst", "\x28\xB5\x2F\xFD\x04X");
  dir.Write("run/zeros.json", std::string(100, '\0'));
  Start();
  ASSERT_OK(Wait());
  dir.Write("run/again.json", "");
  EXPECT_THAT(States(), ElementsAre("run/again.json: complete", "run/again.json: refused",
                                    "run/killed.json: refused", "run/killed.json.gz: refused",
                                    "run/left.json.tmp: refused", "run/trace_3.json: refused",
                                    "run/train.log.zst: refused", "run/zeros.json: refused"));
}

TEST_F(IngesterTest, WarnsOfAnEmptyTraceWithoutBeingAsked) {
  options.provisional_after = absl::Milliseconds(30);
  dir.Write("run/killed.json", "");
  Start();
  EXPECT_TRUE(Eventually([&] {
    const std::shared_ptr<const Snapshot> snapshot = store->snapshot();
    return !snapshot->sources.empty() && snapshot->sources[0]->info.state == SourceState::kRefused;
  }));
}

TEST_F(IngesterTest, SettingTheClockBackDelaysNothing) {
  store_options.commit_interval = absl::Milliseconds(10);
  clock_ahead_seconds = 3600;
  dir.Write("run/train.log", StepLines(1, 2));
  Start();
  ASSERT_TRUE(Eventually([&] { return Steps().size() == 1; }));
  clock_ahead_seconds = 0;
  dir.Append("run/train.log", StepLines(2, 3));
  dir.Write("run/new/a.json", StepTrace(3, 4));
  EXPECT_TRUE(Eventually([&] {
    StoreOptions crashed = store_options;
    crashed.file_system = disk->AfterCrash(FaultyFileSystem::Survivors::kNone);
    const std::unique_ptr<Store> committed = Store::Open(crashed).value();
    uint64_t events = 0;
    for (const auto& source : committed->snapshot()->sources) {
      for (const Segment* segment : source->VisibleSegments()) events += segment->events();
    }
    return events == 3;
  }));
}

TEST_F(IngesterTest, RefusesANamedFileWithTheCause) {
  const std::pair<std::string, const char*> cases[] = {
      {"", "empty"},
      {R"({"hidden_size": 4096})", "not a Chrome trace"},
      {"\xbf\xaa\xca\xbc\xd1\xb5\xc1\xb7 step 1\n", "iconv -f GB18030"},
      {"no rule knows this\n", "tracectl rules test"},
      {std::string("\x80\x02\x8a\x0a\0", 5), "binary"},
      {std::string("\xFF\xFEh\0i\0", 6), "UTF-16"},
      {"\x28\xB5\x2F\xFD\x04X", "anything but gzip"}};
  StartIdle();
  for (size_t i = 0; const auto& [content, cause] : cases) {
    dir.Write(absl::StrCat("file", i), content);
    ASSERT_OK(Watch(absl::StrCat("file", i), {.arguments = true, .once = true}));
    const SourceInfo info = Sources().at(i++);
    EXPECT_TRUE(info.named && info.state == SourceState::kRefused) << cause;
    EXPECT_THAT(info.message, HasSubstr(cause));
  }
  EXPECT_EQ(Watch("missing", {.arguments = true}).code(), absl::StatusCode::kNotFound);
}

TEST_F(IngesterTest, OnceReadsTheNamedFilesToTheirLastByte) {
  dir.Write("train.log.1", StepLines(1, 2));
  dir.Write("train.log", StepLines(2, 3).substr(0, StepLines(2, 3).size() - 1));
  StartIdle();
  ASSERT_OK(Watch("train.log", {.run = "before", .arguments = true, .once = true}));
  ASSERT_OK(Watch("train.log", {.run = "after", .arguments = true, .once = true}));
  EXPECT_THAT(StepsAfterWait(), ElementsAre(2, 2));
  dir.Append("train.log", "\n" + StepLines(3, 4));
  EXPECT_THAT(StepsAfterWait(), ElementsAre(2, 2));
  EXPECT_THAT(States(), ElementsAre("train.log: complete", "train.log: complete"));
}

TEST_F(IngesterTest, RotationsThatAreNamedTogetherAreOneLog) {
  const std::vector<std::string> paths = {dir.Write("train.log", EndLine(2)),
                                          dir.Write("train.log.1", EndLine(1) + StartLine(2)),
                                          dir.Write("train.log.2.gz", Gzip(StartLine(1)))};
  StartIdle();
  ASSERT_OK(ingester->Watch({.paths = paths, .run = "run", .arguments = true, .once = true}));
  EXPECT_THAT(States(), ElementsAre("train.log: complete"));
  EXPECT_THAT(Steps(), ElementsAre(1, 2));
}

TEST_F(IngesterTest, GivesUpOnLongTextThatIsNotNamedLikeALog) {
  std::string text;
  while (text.size() < (17 << 20)) text += std::string(999, 'x') + "\n";
  dir.Write("run/corpus.txt", text + StepLines(1, 2));
  dir.Write("run/train.log", text + StepLines(2, 3));
  Start();
  EXPECT_THAT(States(), ElementsAre("run/corpus.txt: skipped", "run/train.log: live"));
  ASSERT_OK(Watch("run/corpus.txt"));
  EXPECT_THAT(StepsAfterWait(), ElementsAre(1, 2));
}

TEST_F(IngesterTest, ATraceFollowsItsFile) {
  const std::string whole = StepTrace(1, 11);
  dir.Write("run/a.json", whole.substr(0, whole.size() / 2));
  Start();
  EXPECT_THAT(States(), ElementsAre("run/a.json: partial"));
  dir.Append("run/a.json", whole.substr(whole.size() / 2));
  EXPECT_EQ(StepsAfterWait(), ClosedSteps(1, 11));
  dir.Write("run/a.json", StepTrace(11, 21));  // The same size.
  EXPECT_EQ(StepsAfterWait(), ClosedSteps(11, 21));
  const std::vector<SeenSlice> before = Slices();
  EXPECT_EQ(before.at(0).generation, 3);

  Rename("run/a.json", "run/old/b.json");
  EXPECT_THAT(States(), ElementsAre("run/old/b.json: complete"));
  dir.Write("run/old/b.json.gz", Gzip(StepTrace(11, 21)).substr(0, 100));
  EXPECT_THAT(States(), ElementsAre("run/old/b.json: complete"));
  Compress("run/old/b.json");
  EXPECT_THAT(States(), ElementsAre("run/old/b.json.gz: complete"));
  Remove("run/old");
  ASSERT_OK(Wait());
  Crash();
  Start();
  EXPECT_TRUE(Slices() == before);
}

TEST_F(IngesterTest, ARestartReadsNothingAgain) {
  WriteTroubled("run/a.json", StepTrace(1, 3));
  Start();
  ASSERT_OK(Wait());
  Stop();
  const auto stored = disk->Contents();
  Start();
  EXPECT_EQ(StepsAfterWait(), ClosedSteps(1, 3));
  Stop();
  EXPECT_EQ(disk->Contents().at("catalog.db").substr(100), stored.at("catalog.db").substr(100));
}

TEST_F(IngesterTest, NamesRuns) {
  for (const char* name : {"a/logs/x.log", "b/logs/x.log", "jobs/1/out/x.log", "jobs/2/out/x.log",
                           "mine/x.log", "slurm-7.out", "slurm-7.out.1"}) {
    dir.Write(name, StepLines(1, 2));
  }
  StartIdle();
  for (const char* path : {"b/logs", "a/logs/", "jobs/*/out", "slurm-*.out"})
    ASSERT_OK(Watch(path));
  ASSERT_OK(Watch("mine", {.run = "实验"}));
  const std::vector<std::string> runs = {"a/logs", "logs", "1/out", "2/out", "实验", "slurm-7.out"};
  EXPECT_EQ(Runs(), runs);
  Crash();
  Start();
  EXPECT_EQ(Runs(), runs);
  EXPECT_EQ(ingester->watches().size(), 5);
}

TEST_F(IngesterTest, OverlappingWatchesReadAFileOnce) {
  dir.Write("run/job/train.log", StepLines(1, 2));
  Link("run/job", "latest");
  Start();
  ASSERT_OK(Watch("run/job"));
  ASSERT_OK(Watch("latest"));
  EXPECT_THAT(Runs(), ElementsAre("job"));
  ASSERT_OK(ingester->Unwatch(dir.Path("run/job")));
  ASSERT_OK(ingester->Unwatch(dir.Path("latest")));
  dir.Append("run/job/train.log", StepLines(2, 3));
  EXPECT_EQ(StepsAfterWait(), ClosedSteps(1, 3));
  EXPECT_EQ(ingester->Unwatch(dir.Path("run")).code(), absl::StatusCode::kFailedPrecondition);
  EXPECT_EQ(ingester->Unwatch(dir.Path("latest")).code(), absl::StatusCode::kNotFound);
}

TEST_F(IngesterTest, AWatchMayComeBeforeItsDirectoryAndGoBeforeItsEvents) {
  StartIdle();
  ASSERT_OK(Watch("later"));
  ASSERT_OK(Wait());
  EXPECT_THAT(ingester->watches().at(0).problem, HasSubstr("nothing is there yet"));
  dir.Write("later/train.log", StepLines(1, 2));
  EXPECT_TRUE(Eventually([&] { return Steps().size() == 1; }));

  ASSERT_OK(ingester->Unwatch(dir.Path("later")));
  EXPECT_TRUE(Eventually([&] { return Sources().at(0).state == SourceState::kComplete; }));
  dir.Append("later/train.log", StepLines(2, 3));
  EXPECT_THAT(StepsAfterWait(), ElementsAre(1));
  ASSERT_OK(ingester->Forget("later"));
  ASSERT_OK(Watch("later"));
  EXPECT_THAT(StepsAfterWait(), ElementsAre(1, 2)) << "nothing is remembered of it";
}

TEST_F(IngesterTest, ReconfiguringReplacesOnlyTheConfigsWatches) {
  Start();
  ASSERT_OK(Watch("mine"));
  options.config.watches = {{.paths = {dir.Path("other")}, .timezone = "Mars/Olympus"}};
  EXPECT_THAT(ingester->Reconfigure(options.config).ToString(), HasSubstr("unknown time zone"));
  options.config.watches[0].timezone = "Asia/Shanghai";
  ASSERT_OK(ingester->Reconfigure(options.config));
  ASSERT_EQ(ingester->watches().size(), 2);
  EXPECT_EQ(ingester->watches()[0].path, dir.Path("mine"));
  EXPECT_EQ(ingester->watches()[1].path, dir.Path("other"));
}

TEST_F(IngesterTest, FollowsOnlyLinksThatAUserNames) {
  dir.Write("private/secret.log", StepLines(1, 2));
  dir.Write("public/train.log", StepLines(2, 3));
  Link("private/secret.log", "run/planted.log");
  Link("private", "run/planted");
  Link("public/train.log", "latest.log");
  Start();
  for (const char* path : {"run/*", "run/*/*.log", "latest.log"}) ASSERT_OK(Watch(path));
  EXPECT_THAT(States(),
              ElementsAre("latest.log: live", "run/planted: skipped", "run/planted.log: skipped"));
}

TEST_F(IngesterTest, ALinkThatIsNamedLikeTheGlobIsNotFollowed) {
  dir.Write("private/secret.log", StepLines(1, 2));
  dir.Write("run/a.log", StepLines(2, 3));
  dir.Write("job[1]/a.log", StepLines(3, 4));
  Link("private", "run/*.log");
  options.config.watches = {{.paths = {dir.Path("run/*.log"), dir.Path("job[1]")}}};
  Start();
  EXPECT_THAT(StepsAfterWait(), ElementsAre(2, 3));
}

TEST_F(IngesterTest, AClientCannotTakeOverTheConfigsWatch) {
  dir.Write("run/train.log", StepLines(1, 2));
  Start();
  ASSERT_OK(Watch("run"));
  EXPECT_EQ(Watch("run", {.once = true}).code(), absl::StatusCode::kFailedPrecondition);
  EXPECT_EQ(ingester->Unwatch(dir.Path("run")).code(), absl::StatusCode::kFailedPrecondition);
  ASSERT_OK(Watch("run/train.log", {.once = true}));
  ASSERT_OK(Wait());
  dir.Append("run/train.log", StepLines(2, 3));
  EXPECT_THAT(StepsAfterWait(), ElementsAre(1, 2));
}

TEST_F(IngesterTest, KeepsClientsWithinTheAllowedRoots) {
  dir.Write("private/secret.log", StepLines(1, 2));
  Link("private", "run/planted");
  Link("missing", "run/dangling");
  options.config.allowed_roots = {dir.Path("run")};
  StartIdle();
  for (const char* path :
       {"private", "run/../private", "run/planted", "run/dangling", "*", "run2", "missing"}) {
    EXPECT_EQ(Watch(path).code(), absl::StatusCode::kPermissionDenied) << path;
  }
  ASSERT_OK(Watch("run/later"));
  Link("private", "run/later");
  EXPECT_THAT(Sources(), IsEmpty());
  EXPECT_THAT(ingester->watches().at(0).problem, HasSubstr("allowed_roots"));
}

TEST_F(IngesterTest, NamesItsHostOnlyForALogThatItSeesBeingWritten) {
  const auto lines = [](int step, absl::Time time) {
    const int64_t ms = absl::ToUnixMillis(time);
    return absl::StrCat(ms, " step ", step, " start\n", ms, " step ", step, " end\n");
  };
  // Returns the logs that have this host once they have all grown for over two seconds.
  const auto hosts_after_growth = [&] {
    for (const auto& file : std::filesystem::directory_iterator(dir.Path("run")))
      std::filesystem::remove(file);
    std::string mirrored;
    const absl::Time began = absl::Now();
    for (int step = 0, late = 0; late < 3; ++step) {
      const absl::Time now = absl::Now();
      dir.Append("run/written.log", lines(step, now));
      dir.Append("run/other_zone.log", lines(step, now - absl::Hours(8)));
      dir.Append("run/late.log", lines(step, now - absl::Minutes(7)));
      dir.Append("run/fast.log", lines(step, began - absl::Hours(24) + (now - began) * 20));
      dir.Append("run/blocks.log", (step == 0 ? lines(0, now) : "\n") + std::string(4095, 'x'));
      dir.Write("next", mirrored += lines(step, now + absl::Seconds(1)));
      Rename("next", "run/renamed.log");
      EXPECT_OK(Wait());
      if (step > 1 && now - began > absl::Milliseconds(2500)) ++late;
      absl::SleepFor(absl::Milliseconds(100));
    }
    std::vector<std::string> named;
    for (const auto snapshot = store->snapshot(); const auto& source : snapshot->sources) {
      if (source->layout->processes.at(0).host != "here") continue;
      named.push_back(std::filesystem::path(source->info.path).filename());
    }
    return named;
  };
  if (!MountOf(UniqueFd(open(dir.path().c_str(), O_PATH)).get()).local) GTEST_SKIP();
  Start();
  EXPECT_THAT(hosts_after_growth(), testing::UnorderedElementsAre("written.log", "other_zone.log"));

  Stop();
  store_options.state_dir = "";
  Start();
  EXPECT_THAT(hosts_after_growth(), testing::IsEmpty()) << "a command may run on any machine";
}

TEST_F(IngesterTest, ReadsATraceAgainOnlyForNewRoles) {
  const auto after_rules = [&](const std::string& rules) {
    dir.Write("rules.yaml", rules);
    EXPECT_OK(Wait());
    const std::shared_ptr<const Source> trace = store->snapshot()->sources.at(0);
    return std::pair(trace->segments.at(0)->label(trace->segments[0]->label_count() - 1).role,
                     trace->info.generation);
  };
  dir.Write("run/a.json", StepTrace(1, 3));
  Start();
  EXPECT_EQ(after_rules(StepRules("other")), std::pair(Role::kNone, 1U));
  const std::string roles = "roles: [{role: pause, name: '^op$'}]\n";
  EXPECT_EQ(after_rules(roles + StepRules()), std::pair(Role::kPause, 2U));
  Stop();
  Start();
  EXPECT_EQ(after_rules(roles + StepRules("other")), std::pair(Role::kPause, 2U));
  EXPECT_EQ(after_rules(StepRules()), std::pair(Role::kNone, 3U));

  ASSERT_OK(ingester->Forget("run").status());
  dir.Write("rules.yaml", roles + StepRules());
  EXPECT_TRUE(Sources().empty());
}

TEST_F(IngesterTest, ReadsATraceAgainThatAnEarlierReleaseGaveRoles) {
  dir.Write("run/a.json", StepTrace(1, 3));
  Start();
  const uint64_t id = Sources().at(0).id;
  ingester = nullptr;
  {
    SourceRegistry registry(store.get());
    ResumedSource source = registry.Resume(id).value();
    source.state.mutable_trace()->clear_roles();
    registry.Checkpoint({.info = source.info}, source.state);
  }
  Stop();
  Start();
  EXPECT_EQ(Sources().at(0).generation, 2);
}

TEST_F(IngesterTest, SamplesThatCannotBeReadAgainGoOnUnderNewRules) {
  const auto samples = [](int step) {
    return absl::StrCat("tracectl-samples\t1\t1700000000000\nstep\t", step, "000\t", step, "\n");
  };
  dir.Write("run/rank0.samples", samples(1));
  Start();
  ASSERT_OK(Wait());
  Rename("run/rank0.samples", "run/rank0.samples.1");
  dir.Write("run/rank0.samples", samples(2));
  ASSERT_OK(Wait());
  Remove("run/rank0.samples.1");
  dir.Write("rules.yaml", StepRules("other"));
  ASSERT_OK(Wait());
  dir.Append("run/rank0.samples", "step\t3000\t3\n");
  EXPECT_THAT(StepsAfterWait(), ElementsAre(1, 2, -3));
  EXPECT_EQ(Sources().size(), 1);
}

TEST_F(IngesterTest, StoresNoTextThatGaveNoEvent) {
  dir.Write("run/secrets.env", "KEY=SECRET1\nOTHER=SECRET2");
  dir.Write("run/train.log", "SECRET3\n" + StepLines(1, 2) + "SECRET4");
  dir.Write("run/a.json", R"({"note": "SECRET5", )" + StepTrace(2, 3).substr(1));
  Start();
  EXPECT_THAT(States(), ElementsAre("run/a.json: complete", "run/secrets.env: skipped",
                                    "run/train.log: live"));
  Stop();
  for (const auto& [name, content] : disk->Contents()) {
    EXPECT_EQ(content.find("SECRET"), std::string::npos) << name;
  }
}

TEST_F(IngesterTest, ForgetFailsUnlessItIsDone) {
  options.stuck_after = absl::Milliseconds(20);
  WriteTroubled("run/train.log", StepLines(1, 2));
  Start();
  ASSERT_OK(Wait());
  reads_hang = true;
  dir.Append("run/train.log", StepLines(2, 3));
  ASSERT_TRUE(Eventually([&] { return !ingester->problems().empty(); }));
  EXPECT_THAT(ingester->Forget("run").status().ToString(), HasSubstr("still being read"));
  reads_hang = false;

  store_options.commit_interval = absl::InfiniteDuration();
  options.stuck_after = absl::Seconds(2);
  Stop();
  Start();
  ASSERT_OK(Wait());
  disk->FailAt(1, FaultyFileSystem::Fault::kError);
  EXPECT_THAT(ingester->Forget("run").status().ToString(),
              HasSubstr("a restart may bring it back"));
}

TEST_F(IngesterTest, AFileMayBecomeReadable) {
  for (const int error : {EACCES, EIO}) {
    const std::string name = absl::StrCat("run/", error, ".log");
    read_error = error;
    WriteTroubled(name, StepLines(error, error + 1));
    Start();
    EXPECT_THAT(States(), testing::Contains(name + ": refused"));
    read_error = 0;
    EXPECT_THAT(States(), testing::Contains(name + ": live"));
    Stop();
  }
}

TEST_F(IngesterTest, AHungReadStopsNothingElse) {
  options.stuck_after = absl::Milliseconds(20);
  reads_hang = true;
  for (int i = 1; i <= 5; ++i) WriteTroubled(absl::StrCat("run/a", i, ".log"), StepLines(i, i + 1));
  dir.Write("run/z.log", StepLines(6, 7));
  dir.Write("run/z.json", StepTrace(7, 8));
  Start();
  EXPECT_TRUE(Eventually([&] { return Steps() == ClosedSteps(6, 8); }));
  EXPECT_TRUE(Eventually([&] { return ingester->problems().size() == 5; }));
  EXPECT_THAT(ingester->problems().at(0), HasSubstr("check its mount"));
  EXPECT_TRUE(Eventually([&] { return ingester->alive(); }));
  EXPECT_FALSE(ingester->Stop());

  reads_hang = false;
  Stop();
  Start();
  EXPECT_EQ(StepsAfterWait(), ClosedSteps(1, 8));
}

}  // namespace
}  // namespace tracectl
