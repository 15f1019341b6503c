#include "daemon/ingest/files/file_names.h"

#include <optional>
#include <utility>

#include "gtest/gtest.h"

namespace tracectl {
namespace {

TEST(FileNamesTest, FindsTheStemOfARotation) {
  constexpr std::pair<const char*, const char*> kCases[] = {
      {"train.log", "train.log"},
      {"train.log.gz", "train.log"},
      {"train.log.12.gz", "train.log"},
      {"train.log-20260131", "train.log"},
      {"train.log-20260131-1769817600.gz", "train.log"},
      {"train.log.2026-01-31_12", "train.log"},
      {"train.log.old", "train.log"},
      {"train.1.log", "train.1.log"},
      {"train.log.482113", "train.log.482113"},
      {"slurm-2048.out", "slurm-2048.out"},
      {"run-2026-01-31.log", "run-2026-01-31.log"},
      {".1", ".1"}};
  for (const auto& [name, stem] : kCases) EXPECT_EQ(RotationStem(name), stem);
}

TEST(FileNamesTest, OrdersRotations) {
  EXPECT_TRUE(RotatedEarlier("a.log.10.gz", "a.log.9"));
  EXPECT_TRUE(RotatedEarlier("a.log-20260130", "a.log-20260131"));
  EXPECT_FALSE(RotatedEarlier("a.log.1", "a.log.1"));
}

TEST(FileNamesTest, KnowsWhichNamesPromiseEvents) {
  for (const char* name :
       {"trace_3.json", "h_1.2.pt.trace.json.gz", "gpt.json.xz", "a.log.1.zst"}) {
    EXPECT_TRUE(PromisesEvents(name)) << name;
  }
  for (const char* name : {"config.json", "trace.py", "model.pt", "images.zip", "c4.jsonl.zst"}) {
    EXPECT_FALSE(PromisesEvents(name)) << name;
  }
}

TEST(FileNamesTest, ReadsRankAndHost) {
  const struct {
    const char* path;
    std::optional<int> rank, local_rank;
    const char* host = "";
  } cases[] = {
      {"/j/rank3.log", 3},
      {"/j/trace_Rank-12.json.gz", 12},
      {"/j/log.txt.rank1", 1},
      {"/j/rank_7/profile/trace.json", 7},
      {"/j/rank4_local_rank0.log", 4, 0},
      {"/j/attempt_0/5/stdout.log", {}, 5},
      {"/j/workerlog.2", {}, 2},
      {"/j/lora_rank8.log"},
      {"/j/node_rank1.log"},
      {"/rank8_lr3e-4/train.log"},
      {"/j/frank2.log"},
      {"/j/rank99999999999.log"},
      {"/j/gpu-17.cluster_4242.1711964646.pt.trace.json.gz", {}, {}, "gpu-17.cluster"},
      {"/j/rank_1.1711964646.pt.trace.json", 1},
      {"/j/plugins/profile/2026_01_31/node3.trace.json.gz", {}, {}, "node3"},
  };
  for (const auto& expected : cases) {
    const PathHints hints = HintsFromPath(expected.path);
    EXPECT_EQ(hints.rank, expected.rank) << expected.path;
    EXPECT_EQ(hints.local_rank, expected.local_rank) << expected.path;
    EXPECT_EQ(hints.host, expected.host) << expected.path;
  }
}

}  // namespace
}  // namespace tracectl
