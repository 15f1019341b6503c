#include "daemon/outside/watched_logs.h"

#include "gtest/gtest.h"

namespace tracectl {
namespace {

TEST(WatchedLogsTest, KnowsASlurmJobsOutputByItsName) {
  EXPECT_TRUE(IsNamedAfterSlurmJob("slurm-42.out", "42"));
  EXPECT_TRUE(IsNamedAfterSlurmJob("slurm-42_7.out", "42_7"));
  EXPECT_TRUE(IsNamedAfterSlurmJob("123456-训练.err", "123456"));
  EXPECT_FALSE(IsNamedAfterSlurmJob("slurm-421.out", "42"));
  EXPECT_FALSE(IsNamedAfterSlurmJob("slurm-142.out", "42"));
  EXPECT_FALSE(IsNamedAfterSlurmJob("rank42.log", "42"));
  EXPECT_FALSE(IsNamedAfterSlurmJob("slurm-42.out", ""));
}

}  // namespace
}  // namespace tracectl
