#include "daemon/outside/stack_schedule.h"

#include <functional>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace tracectl {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::Ge;
using ::testing::IsEmpty;
using ::testing::Le;

// The seconds at which bursts begin, for a log that grows by `bytes_at` each second.
std::vector<int> BurstsOf(int seconds, const std::function<int(int)>& bytes_at) {
  StackSchedule schedule;
  std::vector<int> begins;
  uint64_t bytes = 0;
  for (int second = 0; second < seconds; ++second) {
    const SteadyTime now = absl::Seconds(second);
    const bool was_due = schedule.IsDue(now - absl::Seconds(1));
    schedule.NoteLogs(now, bytes += bytes_at(second));
    if (!was_due && schedule.IsDue(now)) begins.push_back(second);
  }
  return begins;
}

TEST(StackScheduleTest, AHealthyJobIsLeftAlone) {
  EXPECT_THAT(BurstsOf(3600, [](int second) { return 400 + second * 7 % 90; }), IsEmpty());
  // Only until its pace is known does a job that prints rarely seem silent.
  EXPECT_THAT(BurstsOf(3600, [](int second) { return second % 20 == 0 ? 80 : 0; }), ElementsAre(6));
}

TEST(StackScheduleTest, ASilenceGetsEverRarerBursts) {
  EXPECT_THAT(BurstsOf(1000, [](int second) { return second <= 100 ? 400 : 0; }),
              ElementsAre(106, 166, 256, 406, 676));
}

TEST(StackScheduleTest, ASlowdownGetsABurst) {
  EXPECT_THAT(BurstsOf(150, [](int second) { return second <= 100 ? 400 : 200; }),
              ElementsAre(AllOf(Ge(101), Le(110))));
}

TEST(StackScheduleTest, AQuestionGetsABurst) {
  StackSchedule schedule;
  schedule.NoteQuestion(absl::Seconds(5));
  EXPECT_TRUE(schedule.IsDue(absl::Seconds(34)));
  EXPECT_FALSE(schedule.IsDue(absl::Seconds(35)));
}

}  // namespace
}  // namespace tracectl
