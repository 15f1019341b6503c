#include "util/parallel.h"

#include <atomic>
#include <numeric>
#include <thread>
#include <vector>

#include "gtest/gtest.h"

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

TEST(ParallelTest, NoTwoCallsShareAWorkerAndATurnstileKeepsTheirOrder) {
  std::vector<std::atomic<int>> busy(WorkerCount());
  Turnstile in_order;
  std::vector<size_t> passed;
  ParallelFor(1000, [&](size_t item, int worker) {
    EXPECT_EQ(++busy.at(worker), 1);
    in_order.Pass(item, [&] { passed.push_back(item); });
    --busy[worker];
  });
  std::vector<size_t> expected(1000);
  std::iota(expected.begin(), expected.end(), 0);
  EXPECT_EQ(passed, expected);
}

}  // namespace
}  // namespace tracectl
