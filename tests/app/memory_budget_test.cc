#include "daemon/rpc/memory_budget.h"

#include <atomic>
#include <new>
#include <thread>
#include <vector>

#include "absl/synchronization/notification.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "spdlog/spdlog.h"
#include "tests/support/status_matchers.h"
#include "util/parallel.h"

namespace tracectl {
namespace {

class MemoryBudgetTest : public testing::Test {
 protected:
  MemoryBudgetTest() { spdlog::set_level(spdlog::level::off); }

  absl::Status HoldUntil(uint64_t bytes, const Cancellation& cancellation,
                         absl::FunctionRef<bool()> done) {
    used_ += bytes;
    while (!cancellation.requested() && !done()) std::this_thread::yield();
    used_ -= bytes;
    return done() ? absl::OkStatus() : cancellation.Check();
  }

  std::atomic<uint64_t> used_ = 100;
  MemoryBudget budget_{1000, [this] { return used_.load(); }};
};

TEST_F(MemoryBudgetTest, RefusesByNameACallThatIsTooLargeByItself) {
  const absl::Status status = budget_.Run("Stats", {}, [&](const Cancellation& cancellation) {
    return HoldUntil(2000, cancellation, [] { return false; });
  });
  EXPECT_TRUE(absl::IsResourceExhausted(status));
  EXPECT_THAT(status.message(), testing::ContainsRegex("^Stats .*--memory-limit"));
  EXPECT_OK(budget_.Run("Why", {}, [](const Cancellation& again) { return again.Check(); }));
}

TEST_F(MemoryBudgetTest, RunsAgainAloneACallThatDidNotFitBesideAnother) {
  absl::Notification first_began;
  std::atomic<bool> second_stopped = false;
  std::jthread first([&] {
    EXPECT_OK(budget_.Run("first", {}, [&](const Cancellation& /*cancellation*/) {
      used_ += 300;
      first_began.Notify();
      while (!second_stopped) std::this_thread::yield();
      used_ -= 300;
      return absl::OkStatus();
    }));
  });
  first_began.WaitForNotification();
  std::vector<uint64_t> used_at_starts;
  EXPECT_OK(budget_.Run("second", {}, [&](const Cancellation& cancellation) {
    used_at_starts.push_back(used_);
    absl::Status status = HoldUntil(800, cancellation, [&] { return used_at_starts.size() > 1; });
    second_stopped = true;
    return status;
  }));
  EXPECT_THAT(used_at_starts, testing::ElementsAre(400, 100));
}

TEST_F(MemoryBudgetTest, ACallWaitsWhileMemoryIsShortAndMayBeCancelledMeanwhile) {
  EXPECT_OK(budget_.Run("first", {}, [&](const Cancellation& /*cancellation*/) {
    used_ += 800;
    int asked = 0;
    const absl::Status status =
        budget_.Run("second", Cancellation([&] { return ++asked > 1; }),
                    [](const Cancellation& /*cancellation*/) { return absl::OkStatus(); });
    EXPECT_TRUE(absl::IsCancelled(status));
    return absl::OkStatus();
  }));
}

TEST_F(MemoryBudgetTest, AnswersSmallCallsThoughTheFilesAloneFillTheLimit) {
  used_ = 5000;
  EXPECT_OK(budget_.Run("Why", {}, [&](const Cancellation& cancellation) {
    used_ += 10;
    return cancellation.Check();
  }));
}

TEST_F(MemoryBudgetTest, NamesACallForWhichTheSystemHadNoMemoryOnAnyThread) {
  const absl::Status status = budget_.Run("Flame", {}, [](const Cancellation& /*cancellation*/) {
    ParallelFor(100, [](size_t /*item*/, int /*worker*/) { throw std::bad_alloc(); });
    return absl::OkStatus();
  });
  EXPECT_TRUE(absl::IsResourceExhausted(status));
  EXPECT_THAT(status.message(), testing::StartsWith("Flame "));
}

TEST(HeapBytesTest, CountsWhatIsAllocatedAndTouched) {
  const uint64_t before = HeapBytes();
  const std::vector<char> block(64 << 20, 1);
  EXPECT_GT(HeapBytes(), before + block.size() / 2);
}

}  // namespace
}  // namespace tracectl
