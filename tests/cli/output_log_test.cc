#include "clients/cli/run/output_log.h"

#include <string>

#include "absl/synchronization/notification.h"
#include "clients/cli/run/line_stamper.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/support/temp_dir.h"

namespace tracectl {
namespace {

TEST(LineStamperTest, ALineHasTheTimeOfItsFirstByte) {
  LineStamper stamper;
  EXPECT_EQ(stamper.Feed("a", absl::FromUnixSeconds(1)), "");
  EXPECT_FALSE(stamper.holds_progress_bar());
  EXPECT_EQ(stamper.Feed("b\r\n\nc\n\r5%", absl::FromUnixSeconds(2)),
            "1970-01-01T00:00:01.000000000Z ab\n1970-01-01T00:00:02.000000000Z c\n");
  EXPECT_TRUE(stamper.holds_progress_bar());
  EXPECT_EQ(stamper.Flush(), "1970-01-01T00:00:02.000000000Z 5%\n");
}

TEST(LineStamperTest, AnEndlessLineIsCut) {
  LineStamper stamper;
  const std::string bytes = std::string(LineStamper::kMaxLineBytes, 'x') + "yz";
  EXPECT_THAT(stamper.Feed(bytes, absl::UnixEpoch()), testing::EndsWith("xx\n"));
  EXPECT_THAT(stamper.Flush(), testing::EndsWith("Z yz\n"));
}

TEST(OutputLogTest, KeepsTwoFiles) {
  const TempDir dir;
  OutputLog log({.path = dir.Path("log"), .prepare = absl::OkStatus, .max_file_bytes = 4});
  for (const char* line : {"1\n", "2\n", "3\n", "4\n", "5\n"}) {
    log.Append(line);
    log.Flush(absl::InfiniteDuration());
  }
  EXPECT_EQ(dir.Read("log.1"), "3\n4\n");
  EXPECT_EQ(dir.Read("log"), "5\n");
}

TEST(OutputLogTest, SaysWhatASlowDiskCost) {
  const TempDir dir;
  absl::Notification disk_answers;
  const auto prepare = [&] {
    disk_answers.WaitForNotification();
    return absl::OkStatus();
  };
  OutputLog log({.path = dir.Path("log"), .prepare = prepare, .max_waiting_bytes = 4});
  for (const char* line : {"kept\n", "lost\n", "lost\n"}) log.Append(line);
  disk_answers.Notify();
  log.Flush(absl::InfiniteDuration());
  EXPECT_THAT(dir.Read("log"), testing::MatchesRegex("kept\n[^\n]* 10 B of output [^\n]*\n"));
}

}  // namespace
}  // namespace tracectl
