// Fails each change to the disk in turn, crashes, and checks what is left.

#include <array>
#include <iostream>
#include <memory>
#include <string>

#include "absl/strings/str_cat.h"
#include "daemon/store/segment/segment_builder.h"
#include "daemon/store/store.h"
#include "gtest/gtest.h"
#include "tests/store/counting_source.h"
#include "tests/support/effort.h"
#include "tests/support/faulty_file_system.h"
#include "tests/support/status_matchers.h"

namespace tracectl {
namespace {

using Fault = FaultyFileSystem::Fault;
using Survivors = FaultyFileSystem::Survivors;

// Two logs, one with segments small enough for the catalog and one with files, and a trace.
constexpr uint64_t kSmallLog = 1, kLargeLog = 2, kTrace = 3;
using Counts = std::array<int, 4>;  // Of events, by source.

// Checks the promise: whole checkpoints only, and no fewer than were committed.
void ExpectRecovers(const std::shared_ptr<FaultyFileSystem>& disk, const Counts& committed) {
  ASSERT_OK_AND_ASSIGN(const auto store, Store::Open(ManualStoreOptions(disk)));
  EXPECT_EQ(store->usage().problems, std::vector<std::string>());
  for (const uint64_t id : {kSmallLog, kLargeLog, kTrace}) {
    const std::shared_ptr<const Checkpoint> source = store->Find(id);
    const int count = source ? std::stoi(source->resume_state) : 0;
    EXPECT_GE(count, committed[id]) << "source " << id;
    EXPECT_EQ(NumbersIn(*store, id), NumbersFrom(0, count)) << "source " << id;
  }
  store->Update(CountingUpdate(4, 0, 1));
  EXPECT_OK(store->Commit());
}

// Calls `crash(committed)` at each moment that is worth a crash.
void RunWorkload(const std::shared_ptr<FaultyFileSystem>& disk,
                 absl::FunctionRef<void(const Counts&)> crash) {
  Counts written = {};
  Counts committed = {};
  for (int life = 0; life < 2; ++life) {
    auto store = Store::Open(ManualStoreOptions(disk));
    if (!store.ok()) return crash(committed);
    const auto append = [&](uint64_t id, int bytes_each, bool checkpoint) {
      SourceUpdate update = CountingUpdate(id, written[id], written[id] + 2, bytes_each);
      if (id == kLargeLog) update.resume_state->append(20'000, ' ');  // It is stored as a patch.
      if (!checkpoint) update.resume_state.reset();
      (*store)->Update(std::move(update));
      written[id] += 2;
    };
    for (const uint64_t id : {kSmallLog, kLargeLog, kTrace}) {
      written[id] = NumbersIn(**store, id).size();
    }
    for (int round = 0; round < 3; ++round) {
      append(kSmallLog, 10, /*checkpoint=*/true);
      append(kLargeLog, 17'000, /*checkpoint=*/true);
      SourceUpdate trace = CountingUpdate(kTrace, 0, written[kTrace] += 2, 9'000);
      trace.replace = true;
      (*store)->Update(std::move(trace));
      const Counts checkpointed = written;
      append(kSmallLog, 10, /*checkpoint=*/false);
      (*store)->Merge();
      if (round == 1) {  // Forgetting a source writes the catalog anew.
        (*store)->Update(CountingUpdate(5, 0, 1));
        (*store)->DropEvents(5);
      }
      const bool faulted = disk->fault_happened();
      if ((*store)->Commit().ok()) committed = checkpointed;
      if (disk->fault_happened() && !faulted) crash(committed);
    }
    crash(committed);
  }
}

class CrashTest : public testing::TestWithParam<Fault> {};

TEST_P(CrashTest, EveryFaultLeavesWholeCheckpoints) {
  int crashes = 0;
  int call = 1;
  // The full test crashes in every way after each fault; the quick one takes turns.
  const int ways = Effort() > 1 ? 6 : 1;
  for (;; ++call) {
    SCOPED_TRACE(absl::StrCat("fault in call ", call));
    const auto disk = std::make_shared<FaultyFileSystem>();
    disk->FailAt(call, GetParam());
    RunWorkload(disk, [&](const Counts& committed) {
      for (int way = 0; way < ways && disk->fault_happened(); ++way, ++crashes) {
        const auto survivors = static_cast<Survivors>((call + way) % 3);
        ExpectRecovers(disk->AfterCrash(survivors, crashes), committed);
      }
    });
    if (!disk->fault_happened() || HasFailure()) break;
  }
  EXPECT_GT(call, 100);
  std::cout << call - 1 << " faults, " << crashes << " crashes\n";
}

TEST_P(CrashTest, EveryFaultInMendingTheCatalogKeepsTheIntactSources) {
  const auto damaged = std::make_shared<FaultyFileSystem>();
  {
    ASSERT_OK_AND_ASSIGN(const auto store, Store::Open(ManualStoreOptions(damaged)));
    store->Update(CountingUpdate(kLargeLog, 0, 2, 17'000));
    store->SetSetting("key", "to be damaged");
  }
  std::string catalog = damaged->Contents().at("catalog.db");
  catalog.at(catalog.find("to be damaged")) ^= 1;
  damaged->SetContent("catalog.db", catalog);

  for (int call = 1;; ++call) {
    const auto disk = damaged->AfterCrash(Survivors::kAll);
    disk->FailAt(call, GetParam());
    Store::Open(ManualStoreOptions(disk)).IgnoreError();
    for (const Survivors survivors : {Survivors::kNone, Survivors::kSome, Survivors::kAll}) {
      ASSERT_OK_AND_ASSIGN(const auto store,
                           Store::Open(ManualStoreOptions(disk->AfterCrash(survivors, call))));
      ASSERT_EQ(NumbersIn(*store, kLargeLog), NumbersFrom(0, 2)) << "fault in call " << call;
    }
    if (disk->fault_happened()) continue;
    EXPECT_EQ(disk->Contents().at("catalog.db").find("o be damaged"), std::string::npos);
    break;
  }
}

TEST_P(CrashTest, WhatWasForgottenLeavesNoTextAfterAnyFault) {
  const auto before = std::make_shared<FaultyFileSystem>();
  {
    ASSERT_OK_AND_ASSIGN(const auto store, Store::Open(ManualStoreOptions(before)));
    SourceUpdate update = CountingUpdate(kSmallLog, 0, 1);
    SegmentBuilder builder;
    builder.Add({.name = "confidential"}, 0);
    update.added = builder.Build();
    store->Update(std::move(update));
  }
  int forgotten = 0;
  for (int call = 1;; ++call) {
    const auto disk = before->AfterCrash(Survivors::kAll);
    ASSERT_OK_AND_ASSIGN(const auto store, Store::Open(ManualStoreOptions(disk)));
    disk->FailAt(call, GetParam());
    store->DropEvents(kSmallLog);
    store->Commit().IgnoreError();
    if (!disk->fault_happened()) break;

    const auto after = disk->AfterCrash(static_cast<Survivors>(call % 3), call);
    ASSERT_OK_AND_ASSIGN(const auto restarted, Store::Open(ManualStoreOptions(after)));
    if (!restarted->History(kSmallLog).hidden) continue;
    ++forgotten;
    ASSERT_OK(restarted->Commit());
    for (const auto& [name, content] : after->Contents()) {
      EXPECT_EQ(content.find("confidential"), std::string::npos) << name << ", call " << call;
    }
  }
  EXPECT_GT(forgotten, 5);
}

INSTANTIATE_TEST_SUITE_P(, CrashTest,
                         testing::Values(Fault::kError, Fault::kTorn, Fault::kPowerCut));

}  // namespace
}  // namespace tracectl
