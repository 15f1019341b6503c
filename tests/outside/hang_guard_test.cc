#include "daemon/outside/hang_guard.h"

#include <future>

#include "absl/time/clock.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace tracectl {
namespace {

TEST(HangGuardTest, AHungReadHoldsUpOnlyItsOwnSubject) {
  HangGuard guard(absl::Milliseconds(500));
  std::promise<int> mount;
  const auto quick = [] { return 7; };
  EXPECT_EQ(guard.Read("a", [read = mount.get_future().share()] { return read.get(); }),
            std::nullopt);
  EXPECT_EQ(guard.Read("a", quick), std::nullopt);
  EXPECT_EQ(guard.Read("b", quick), 7);
  EXPECT_THAT(guard.Hanging(), testing::ElementsAre("a"));

  mount.set_value(1);
  while (!guard.Hanging().empty()) absl::SleepFor(absl::Milliseconds(1));
  EXPECT_EQ(guard.Read("a", quick), 7);
}

}  // namespace
}  // namespace tracectl
