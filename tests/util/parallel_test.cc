#include "util/parallel.h"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <latch>
#include <numeric>
#include <set>
#include <thread>
#include <utility>
#include <vector>

#include "absl/synchronization/mutex.h"
#include "gtest/gtest.h"
#include "util/system/priority.h"

namespace tracectl {
namespace {

TEST(ParallelTest, DoesEachItemOnceWhenNestedAndFromManyThreads) {
  std::vector<std::atomic<int>> done(20 * 20);
  const auto work = [&] {
    for (int round = 0; round < 25; ++round) {
      ParallelFor(20, [&](size_t outer, int) {
        ParallelFor(20, [&](size_t inner, int) { ++done[20 * outer + inner]; });
      });
    }
  };
  std::vector<std::jthread> callers(4);
  for (std::jthread& caller : callers) caller = std::jthread(work);
  callers.clear();
  for (const std::atomic<int>& times : done) EXPECT_EQ(times, 100);
}

TEST(ParallelTest, NoTwoCallsShareAWorker) {
  std::vector<std::atomic<int>> busy(WorkerCount());
  ParallelFor(1000, [&](size_t, int worker) {
    EXPECT_EQ(++busy.at(worker), 1);
    std::this_thread::yield();
    --busy[worker];
  });
}

TEST(ParallelTest, ManyCallersShareABoundedNumberOfHelpers) {
  const int caller_count = 8 * WorkerCount();
  std::latch all_called(caller_count);
  absl::Mutex mu;
  std::set<std::thread::id> helpers;
  const auto call = [&] {
    bool arrived = false;
    ParallelFor(100 * WorkerCount(), [&](size_t, int worker) {
      if (worker == 0 && !std::exchange(arrived, true)) all_called.count_down();
      all_called.wait();
      const absl::MutexLock lock(&mu);
      if (worker != 0) helpers.insert(std::this_thread::get_id());
    });
  };
  std::vector<std::jthread> callers(caller_count);
  for (std::jthread& caller : callers) caller = std::jthread(call);
  callers.clear();
  EXPECT_LE(helpers.size(), 2 * WorkerCount());
}

TEST(ParallelTest, HelpersHaveThePriorityOfTheirCaller) {
  const auto expect_own_priority = [] {
    const int own = getpriority(PRIO_PROCESS, gettid());
    std::latch all_began(WorkerCount());
    ParallelFor(WorkerCount(), [&](size_t, int) {
      all_began.arrive_and_wait();
      EXPECT_EQ(getpriority(PRIO_PROCESS, gettid()), own);
    });
  };
  expect_own_priority();
  std::thread([&] {
    BecomeBackgroundThread();
    expect_own_priority();
  }).join();
  expect_own_priority();
}

// Numbers go through a pipeline whose parallel stages dawdle, until `failing` is reached.
struct NumberPipeline {
  absl::Status Run() {
    const auto read = [&](size_t slot) -> absl::StatusOr<PipelineItem> {
      most_under_way = std::max(most_under_way, ++under_way);
      slots.at(slot) = next++;
      return PipelineItem{item_bytes, /*last=*/next == 500};
    };
    const auto dawdle = [&](size_t slot) {
      for (int i = 0; i < slots[slot] * 7 % 5; ++i) std::this_thread::yield();
      return slots[slot] == failing ? absl::DataLossError("bad item") : absl::OkStatus();
    };
    const auto apply = [&](size_t slot) {
      applied.push_back(slots[slot]);
      return absl::OkStatus();
    };
    const auto deliver = [&](size_t slot) {
      delivered.push_back(slots[slot]);
      --under_way;
      return absl::OkStatus();
    };
    return RunPipeline(read, {{PipelineStage::kAnyOrder, dawdle},
                              {PipelineStage::kInOrder, apply},
                              {PipelineStage::kAnyOrder, dawdle},
                              {PipelineStage::kInOrder, deliver}});
  }

  size_t item_bytes = 0;
  int failing = -1;
  int next = 0;
  std::array<int, kPipelineSlots> slots = {};
  std::atomic<int> under_way = 0;
  int most_under_way = 0;
  std::vector<int> applied;
  std::vector<int> delivered;
};

TEST(PipelineTest, StagesInOrderSeeEveryItemInOrder) {
  NumberPipeline numbers;
  ASSERT_TRUE(numbers.Run().ok());
  std::vector<int> expected(500);
  std::iota(expected.begin(), expected.end(), 0);
  EXPECT_EQ(numbers.applied, expected);
  EXPECT_EQ(numbers.delivered, expected);
}

TEST(PipelineTest, HugeItemsGoOneAtATime) {
  NumberPipeline numbers{.item_bytes = kPipelineBytes};
  ASSERT_TRUE(numbers.Run().ok());
  EXPECT_EQ(numbers.most_under_way, 1);
}

TEST(PipelineTest, StopsAtTheFirstError) {
  NumberPipeline numbers{.failing = 100};
  EXPECT_EQ(numbers.Run(), absl::DataLossError("bad item"));
  EXPECT_LE(numbers.applied.size(), 100);
  EXPECT_LE(numbers.next, 100 + kPipelineSlots);
}

}  // namespace
}  // namespace tracectl
