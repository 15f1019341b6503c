#include "daemon/store/store.h"

#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <functional>
#include <memory>
#include <random>
#include <string>
#include <thread>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "daemon/store/segment/segment_builder.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/store/counting_source.h"
#include "tests/support/effort.h"
#include "tests/support/faulty_file_system.h"
#include "tests/support/status_matchers.h"
#include "tests/support/temp_dir.h"
#include "util/system/mount.h"

namespace tracectl {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr int kLargeEventBytes = 20'000;  // Two make a segment that gets a file.

class StoreTest : public testing::Test {
 protected:
  StoreTest() {
    options_.now = [this] { return now_; };
    Reopen();
  }

  void Reopen() {
    store_ = nullptr;
    store_ = Store::Open(options_).value();
  }

  std::vector<std::string> SegmentFiles() const {
    std::vector<std::string> names = disk_->List().value();
    std::erase_if(names, [](const std::string& name) { return !absl::EndsWith(name, ".seg"); });
    return names;
  }

  void FlipByte(const std::string& name, size_t offset) {
    std::string content = disk_->Contents().at(name);
    content.at(offset) ^= 0x10;
    disk_->SetContent(name, content);
  }

  absl::Time now_ = absl::FromUnixSeconds(1'800'000'000);
  std::shared_ptr<FaultyFileSystem> disk_ = std::make_shared<FaultyFileSystem>();
  StoreOptions options_ = ManualStoreOptions(disk_);
  std::unique_ptr<Store> store_;
};

TEST_F(StoreTest, KeepsAllOfASource) {
  SourceUpdate update = CountingUpdate(UINT64_MAX, 0, 3);
  update.info = {UINT64_MAX,
                 2,
                 "运行",
                 "/日志/a.log",
                 SourceFormat::kLog,
                 "megatron",
                 SourceState::kPartial,
                 "cut",
                 true,
                 "key",
                 Clock::kEstimated,
                 {-5, 7},
                 8,
                 9,
                 10,
                 11};
  update.info.diagnostics.Add({"odd", Severity::kSkipped, "why", 4, {5, 6}});
  const Layout layout{{{"7", "python", "node1", 0, std::nullopt, -1}},
                      {{0, EventKind::kCounter, Device::kGpu, true, "9", "损失", 3}}};
  update.layout = std::make_shared<Layout>(layout);
  update.open = CountingUpdate(1, 3, 4).added;
  store_->Update(update);
  store_->SetSetting("watch /a", "");
  Reopen();

  EXPECT_EQ(store_->snapshot()->sources.at(0)->info, update.info);
  EXPECT_EQ(*store_->snapshot()->sources.at(0)->layout, layout);
  EXPECT_EQ(NumbersIn(*store_, UINT64_MAX), NumbersFrom(0, 4));
  EXPECT_TRUE(store_->settings().contains("watch /a"));
}

TEST_F(StoreTest, ASnapshotOutlivesWhatItShows) {
  store_->Update(CountingUpdate(1, 0, 2, kLargeEventBytes));
  store_->Update(CountingUpdate(2, 0, 1));
  const auto before = store_->snapshot();
  EXPECT_EQ(store_->snapshot(), before);
  EXPECT_EQ(store_->snapshot()->version, before->version);

  std::jthread eraser([&] { store_->Erase(1); });
  EXPECT_GT(store_->AwaitChanges(before->version, {}).value()->version, before->version);
  eraser.join();
  EXPECT_OK(store_->Commit());
  EXPECT_THAT(store_->snapshot()->sources, ElementsAre(before->sources[1]));
  EXPECT_THAT(SegmentFiles(), IsEmpty());
  EXPECT_TRUE(before->sources[0]->segments.at(0)->Verify());
}

TEST_F(StoreTest, AFollowerGetsOnlyWhatChangedUnlessASourceHasGone) {
  for (uint64_t id = 1; id <= 4; ++id) store_->Update(CountingUpdate(id, 0, 1));
  uint64_t version = 0;
  const auto next = [&] {
    const std::shared_ptr<const Snapshot> changes = store_->AwaitChanges(version, {}).value();
    version = changes->version;
    std::string ids = changes->whole ? "whole:" : "part:";
    for (const auto& source : changes->sources) absl::StrAppend(&ids, " ", source->info.id);
    return ids;
  };
  EXPECT_EQ(next(), "whole: 1 2 3 4");
  store_->Update(CountingUpdate(3, 1, 2));
  store_->Update(CountingUpdate(1, 1, 2));
  store_->Update(CountingUpdate(3, 2, 3));
  EXPECT_EQ(next(), "part: 1 3");
  store_->Erase(1);
  EXPECT_EQ(next(), "whole: 2 3 4");
  store_->DropEvents(2);
  EXPECT_EQ(next(), "whole: 3 4");
  store_->Update(CountingUpdate(2, 1, 2));
  EXPECT_EQ(next(), "part: 2");
  for (uint64_t i = 1; i <= 5000; ++i) store_->Update({.info = {.id = 3, .bytes_read = i}});
  EXPECT_EQ(next(), "whole: 2 3 4") << "it has fallen too far behind";

  int asked = 0;
  const Cancellation soon([&] { return ++asked > 1; });
  EXPECT_TRUE(absl::IsCancelled(store_->AwaitChanges(version, soon).status()));
}

TEST_F(StoreTest, ALiveLogHasFewSegments) {
  size_t most = 0;
  for (int i = 0; i < 3000; ++i) {
    SourceUpdate update = CountingUpdate(1, i, i + 1);
    if (i % 10 != 9) update.resume_state.reset();
    store_->Update(std::move(update));
    if (i % 40 == 39) store_->Merge();
    most = std::max(most, store_->snapshot()->sources[0]->segments.size());
  }
  EXPECT_LT(most, 40);
  Reopen();
  EXPECT_EQ(NumbersIn(*store_, 1), NumbersFrom(0, 3000));
}

TEST_F(StoreTest, NothingIsWrittenOfFreshEventsBeforeTheirCheckpoint) {
  for (int i = 0; i < 20; ++i) {
    SourceUpdate update = CountingUpdate(1, 2 * i, 2 * i + 2, kLargeEventBytes);
    update.resume_state.reset();
    store_->Update(std::move(update));
  }
  EXPECT_THAT(SegmentFiles(), IsEmpty());
  SourceUpdate checkpoint = CountingUpdate(1, 40, 41);
  checkpoint.added = nullptr;
  store_->Update(std::move(checkpoint));
  EXPECT_EQ(SegmentFiles().size(), 1);
  Reopen();
  EXPECT_EQ(NumbersIn(*store_, 1), NumbersFrom(0, 40));
}

TEST_F(StoreTest, SmallSegmentsOfEverySizeComeBackFromTheCatalog) {
  for (int id = 1; id <= 8; ++id) store_->Update(CountingUpdate(id, 0, 1 << id));
  Reopen();
  EXPECT_THAT(SegmentFiles(), IsEmpty());
  for (int id = 1; id <= 8; ++id) EXPECT_EQ(NumbersIn(*store_, id), NumbersFrom(0, 1 << id));
}

TEST_F(StoreTest, WhatIsWrittenOfALargeStateFollowsWhatChanged) {
  std::mt19937 random(1);
  std::string state(1 << 20, 0);
  const auto commit = [&](int step) {
    SourceUpdate update = CountingUpdate(1, step, step + 1);
    update.resume_state = state;
    store_->Update(std::move(update));
    const size_t before = disk_->Contents().at("catalog.db-wal").size();
    EXPECT_OK(store_->Commit());
    const size_t written = disk_->Contents().at("catalog.db-wal").size() - before;
    Reopen();
    EXPECT_TRUE(store_->Find(1)->resume_state == state);
    EXPECT_EQ(store_->Find(1)->layout->tracks.size(), 1);
    return written;
  };
  for (int step = 0; step < 6; step += 3) {
    std::ranges::generate(state, std::ref(random));
    EXPECT_GT(commit(step), state.size());
    state.insert(1000, "one more rank");
    EXPECT_LT(commit(step + 1), state.size() / 20);
    state[900'000] ^= 1;
    EXPECT_LT(commit(step + 2), state.size() / 20);
  }
  state = "small again";
  commit(6);
}

TEST_F(StoreTest, RetentionBySizeDropsWhatWasStoredFirst) {
  options_.retention_bytes = 7 * kLargeEventBytes;
  Reopen();
  store_->Update(CountingUpdate(9, 100, 102, kLargeEventBytes));  // The latest dates, stored first.
  now_ += absl::Hours(1);
  for (int i = 0; i < 8; i += 2) store_->Update(CountingUpdate(1, i, i + 2, kLargeEventBytes));
  Reopen();

  EXPECT_EQ(NumbersIn(*store_, 1), NumbersFrom(2, 8));
  EXPECT_EQ(SegmentFiles().size(), 3);
  EXPECT_LE(store_->usage().stored_bytes, options_.retention_bytes);
  EXPECT_EQ(store_->snapshot()->sources.at(0)->info.extent.first_ns, 20);
  EXPECT_EQ(store_->Find(9)->resume_state, "102") << "so that its file is not read again";

  const Diagnostic trimmed = store_->snapshot()->sources[0]->info.diagnostics.all().at(0);
  EXPECT_EQ(trimmed.name, "dropped_by_retention");
  EXPECT_EQ(trimmed.count, 2);
  EXPECT_THAT(store_->snapshot()->sources.at(1)->info.message, HasSubstr("all of its 2 events"));
  EXPECT_EQ(store_->usage().dropped_events, 4);
  EXPECT_THAT(store_->usage().problems, ElementsAre(HasSubstr("--retention-size")));

  now_ += absl::Hours(8 * 24);
  ASSERT_OK(store_->Commit());
  EXPECT_EQ(store_->snapshot()->sources.size(), 1);
  EXPECT_THAT(store_->usage().problems, IsEmpty());
}

TEST_F(StoreTest, AFileTooLargeToKeepPushesNothingOut) {
  options_.retention_bytes = 7 * kLargeEventBytes;
  Reopen();
  store_->Update(CountingUpdate(1, 0, 2, kLargeEventBytes));
  now_ += absl::Hours(1);
  store_->Update(CountingUpdate(2, 0, 8, kLargeEventBytes));
  ASSERT_OK(store_->Commit());
  EXPECT_EQ(NumbersIn(*store_, 1), NumbersFrom(0, 2));
  EXPECT_THAT(NumbersIn(*store_, 2), IsEmpty());
}

TEST_F(StoreTest, TheLatestEventsOfARunningJobGoLast) {
  options_.retention_bytes = 40 * kLargeEventBytes;
  Reopen();
  const auto add = [&](uint64_t id, int first, const std::string& run, absl::Duration silence) {
    SourceUpdate update = CountingUpdate(id, first, first + 10, kLargeEventBytes);
    update.info.run = run;
    update.info.modified_ns = absl::ToUnixNanos(now_ - silence);
    store_->Update(std::move(update));
    now_ += absl::Minutes(1);
  };
  add(1, 0, "hung", absl::Hours(30));  // The rank that hangs has long been silent.
  for (const int first : {0, 10, 20}) add(2, first, "hung", absl::Hours(1));
  for (const uint64_t id : {3, 4, 5}) add(id, 0, "archive", absl::Hours(1000));
  ASSERT_OK(store_->Commit());
  EXPECT_EQ(NumbersIn(*store_, 1), NumbersFrom(0, 10));
  EXPECT_EQ(NumbersIn(*store_, 2), NumbersFrom(10, 30));
}

TEST_F(StoreTest, ForgettingLeavesNoTextBehind) {
  const auto on_disk = [&](absl::string_view text) {
    return std::ranges::any_of(disk_->Contents(),
                               [&](auto& file) { return absl::StrContains(file.second, text); });
  };
  for (int i = 0; i < 100; ++i) {
    SourceUpdate update = CountingUpdate(1 + i % 2, i / 2, i / 2 + 1);
    SegmentBuilder builder;
    builder.Add({.ordinal = i / 2U, .name = i % 2 ? "stays" : "confidential", .lines = "line"}, 0);
    update.added = builder.Build();
    if (i % 2 == 0) update.open = update.added;
    store_->Update(std::move(update));
    ASSERT_OK(store_->Commit());
  }
  ASSERT_TRUE(on_disk("confidential"));
  store_->DropEvents(1);
  ASSERT_OK(store_->Commit());
  EXPECT_FALSE(on_disk("confidential"));
  EXPECT_THAT(store_->usage().problems, IsEmpty());
  Reopen();
  EXPECT_EQ(NumbersIn(*store_, 2), NumbersFrom(0, 50));
}

TEST_F(StoreTest, MergingDoesNotOutwitRetentionByTime) {
  options_.retention_time = absl::Hours(160);
  Reopen();
  for (int hour = 0; hour < 400; ++hour) {
    now_ += absl::Hours(1);
    store_->Update(CountingUpdate(1, hour, hour + 1));
    store_->Merge();
    ASSERT_OK(store_->Commit());
  }
  const std::vector<int> kept = NumbersIn(*store_, 1);
  EXPECT_THAT(kept.size(), testing::AllOf(testing::Ge(160), testing::Le(171)));
  EXPECT_EQ(kept, NumbersFrom(400 - kept.size(), 400));

  now_ += absl::Hours(161);
  ASSERT_OK(store_->Commit());
  EXPECT_EQ(store_->snapshot()->sources.at(0)->info.state, SourceState::kSkipped);
  EXPECT_THAT(store_->usage().problems, IsEmpty()) << "it does only what it was told to";
  store_->Update(CountingUpdate(1, 400, 401));
  EXPECT_EQ(NumbersIn(*store_, 1), NumbersFrom(400, 401));
}

TEST_F(StoreTest, ADamagedSegmentCostsOnlyItself) {
  store_->Update(CountingUpdate(1, 0, 2, kLargeEventBytes));
  store_->Update(CountingUpdate(1, 2, 4, kLargeEventBytes));
  store_->Update(CountingUpdate(2, 0, 2, kLargeEventBytes));
  store_->Update(CountingUpdate(3, 0, 2, kLargeEventBytes));
  store_ = nullptr;
  FlipByte("1.seg", 10'000);
  ASSERT_OK(disk_->Remove("3.seg"));
  Reopen();
  EXPECT_FALSE(store_->History(1).damaged) << "a page is verified when it is first used";
  NumbersIn(*store_, 1);
  ASSERT_OK(store_->Commit());
  Reopen();

  EXPECT_EQ(NumbersIn(*store_, 1), NumbersFrom(2, 4));
  EXPECT_EQ(NumbersIn(*store_, 3), NumbersFrom(0, 2));
  EXPECT_EQ(store_->snapshot()->sources[0]->info.state, SourceState::kPartial);
  EXPECT_THAT(store_->usage().problems, ElementsAre(HasSubstr("damaged"), HasSubstr("damaged")));
}

// Whichever byte it is, a source comes back whole, or marked as damaged, or not at all.
TEST_F(StoreTest, ADamagedCatalogNeverLies) {
  for (uint64_t id = 1; id <= 20; ++id) store_->Update(CountingUpdate(id, 0, 5));
  store_ = nullptr;
  const std::string intact = disk_->Contents().at("catalog.db");
  std::mt19937 random(1);
  int noticed = 0;
  for (int trial = 0; trial < 300 * Effort(); ++trial) {
    disk_->SetContent("catalog.db", intact);
    // Most of the structure is at the start of each page.
    const size_t offset =
        random() % intact.size() / 1024 * 1024 + random() % (trial % 2 ? 64 : 1024);
    FlipByte("catalog.db", offset);
    ASSERT_OK_AND_ASSIGN(const auto store, Store::Open(options_));
    for (const SourceSummary& source : store->Summaries()) {
      const std::vector<int> numbers = NumbersIn(*store, source.id);
      ASSERT_TRUE(source.history.damaged || numbers == NumbersFrom(0, 5)) << "byte " << offset;
    }
    noticed += !store->usage().problems.empty();
    store->Update(CountingUpdate(21, 0, 5));
    ASSERT_OK(store->Commit()) << "byte " << offset;
  }
  EXPECT_GT(noticed, 50);
}

TEST_F(StoreTest, AFullDiskPausesAndLosesNothing) {
  disk_->SetCapacity(0);
  store_->Update(CountingUpdate(1, 0, 2, kLargeEventBytes));
  EXPECT_FALSE(store_->Commit().ok());
  EXPECT_FALSE(store_->writable().ok());
  EXPECT_THAT(store_->usage().problems, ElementsAre(HasSubstr("No space left")));
  EXPECT_EQ(NumbersIn(*store_, 1), NumbersFrom(0, 2));

  disk_->SetCapacity(1 << 30);
  EXPECT_OK(store_->Commit());
  EXPECT_THAT(store_->usage().problems, IsEmpty());
  options_.file_system = disk_->AfterCrash(FaultyFileSystem::Survivors::kNone);
  Reopen();
  EXPECT_EQ(NumbersIn(*store_, 1), NumbersFrom(0, 2));
}

TEST_F(StoreTest, OpensOnAFullDisk) {
  store_->Update(CountingUpdate(1, 0, 2));
  store_ = nullptr;
  disk_->SetCapacity(0);
  ASSERT_OK_AND_ASSIGN(const auto store, Store::Open(options_));
  EXPECT_EQ(NumbersIn(*store, 1), NumbersFrom(0, 2));
}

TEST_F(StoreTest, ANewerFormatIsRefusedUntouched) {
  store_->Update(CountingUpdate(1, 0, 2));
  store_ = nullptr;
  disk_->SetContent("VERSION", "tracectl store 3\n");
  disk_->SetContent("77.seg", "a file that this release would take for a stray");
  const auto before = disk_->Contents();
  EXPECT_THAT(Store::Open(options_).status().ToString(), HasSubstr("upgrade tracectld"));
  EXPECT_EQ(disk_->Contents(), before);
}

TEST(StateDirectoryTest, IsOneDaemonsAlone) {
  const TempDir dir;
  const StoreOptions options{.state_dir = dir.Path("new/state"), .min_free_bytes = 0};
  ASSERT_OK_AND_ASSIGN(auto store, Store::Open(options));
  store->Update(CountingUpdate(1, 0, 2, kLargeEventBytes));
  struct stat info{};
  ASSERT_EQ(stat(options.state_dir.c_str(), &info), 0);
  EXPECT_EQ(info.st_mode & 0777, 0700);
  EXPECT_THAT(Store::Open(options).status().ToString(), HasSubstr("another tracectld"));

  store = nullptr;
  ASSERT_OK_AND_ASSIGN(store, Store::Open(options));
  EXPECT_EQ(NumbersIn(*store, 1), NumbersFrom(0, 2));
}

// Reading past the end of a mapped file raises SIGBUS, as a failed read of the disk does.
TEST(StateDirectoryTest, ASegmentThatCannotBeReadIsDamaged) {
  for (const bool read_before : {false, true}) {
    const TempDir dir;
    StoreOptions options = ManualStoreOptions(nullptr);
    options.state_dir = dir.path();
    ASSERT_OK_AND_ASSIGN(const auto store, Store::Open(options));
    for (int i = 0; i < 16; i += 2) store->Update(CountingUpdate(1, i, i + 2, kLargeEventBytes));
    store->Update(CountingUpdate(2, 0, 2, kLargeEventBytes));
    ASSERT_OK(store->Commit());
    if (read_before) NumbersIn(*store, 1);

    std::filesystem::resize_file(dir.Path("1.seg"), 0);
    store->Merge();
    ASSERT_OK(store->Commit());
    EXPECT_TRUE(store->History(1).damaged);
    EXPECT_EQ(NumbersIn(*store, 1), NumbersFrom(2, 16));
    EXPECT_EQ(NumbersIn(*store, 2), NumbersFrom(0, 2));
  }
}

TEST(StateDirectoryTest, IsNotTakenFromOtherUses) {
  const TempDir dir;
  dir.Write("home/notes.txt", "mine");
  ASSERT_EQ(chmod(dir.Path("home").c_str(), 0755), 0);
  EXPECT_THAT(Store::Open({.state_dir = dir.Path("home")}).status().ToString(),
              HasSubstr("holds other files"));
  EXPECT_THAT(Store::Open({.state_dir = dir.Path("home/notes.txt")}).status().ToString(),
              HasSubstr("--state-dir"));
}

TEST(StateDirectoryTest, MayNotBeOnANetwork) {
  for (const unsigned magic : {0x6969, 0x0BD00BD0, 0x47504653}) {
    EXPECT_THAT(CheckStateMount(MountOfType(magic)).ToString(), HasSubstr("node's own disk"));
  }
  EXPECT_OK(CheckStateMount(MountOfType(0xEF53)));
}

TEST(PrivateStoreTest, HoldsLargeSegmentsToo) {
  ASSERT_OK_AND_ASSIGN(const auto store, Store::Open({}));
  store->Update(CountingUpdate(1, 0, 40, kLargeEventBytes));
  EXPECT_EQ(NumbersIn(*store, 1), NumbersFrom(0, 40));
}

}  // namespace
}  // namespace tracectl
