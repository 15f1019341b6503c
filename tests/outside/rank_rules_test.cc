#include "daemon/outside/rank_rules.h"

#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "gtest/gtest.h"

namespace tracectl {
namespace {

using Kind = PythonProcess::Kind;

struct Member {
  pid_t pid;
  pid_t parent = 0;
  Place claim;
  bool has_group = false;
  Kind kind = Kind::kPlain;
  std::string script = "train.py";
  std::optional<int32_t> node_rank;
};

// "PID=RANK/LOCAL_RANK" for each rank, and then the launchers.
std::string PartsOf(const std::vector<Member>& members) {
  PythonProcesses processes;
  for (const Member& member : members) {
    processes[member.pid] = {.stat = {.pid = member.pid, .parent = member.parent},
                             .python_parent = member.parent,
                             .kind = member.kind,
                             .script = member.script,
                             .has_process_group = member.has_group,
                             .claim = member.claim,
                             .node_rank = member.node_rank};
  }
  const Parts parts = AssignParts(processes);
  const auto text = [](std::optional<int32_t> number) {
    return number ? absl::StrCat(*number) : "?";
  };
  std::vector<std::string> words;
  words.reserve(parts.ranks.size() + 1);
  for (const auto& [pid, place] : parts.ranks) {
    words.push_back(absl::StrCat(pid, "=", text(place.rank), "/", text(place.local_rank)));
  }
  words.push_back(absl::StrCat("[", absl::StrJoin(parts.launchers, " "), "]"));
  return absl::StrJoin(words, " ");
}

TEST(RankRulesTest, WorkersInheritTheirRanksVariables) {
  EXPECT_EQ(PartsOf({{.pid = 1, .kind = Kind::kLauncher},
                     {2, 1, {4, 0, 8}, true},
                     {3, 1, {5, 1, 8}},  // It hangs before it has a process group.
                     {4, 2, {4, 0, 8}, false, Kind::kHelper},
                     {5, 3, {5, 1, 8}},
                     {6, 4, {4, 0, 8}}}),
            "2=4/0 3=5/1 [1]");
}

TEST(RankRulesTest, ALauncherMayHaveBeenGivenARankItself) {
  EXPECT_EQ(PartsOf({{.pid = 1, .claim = {1, 0, 2}, .script = "launch.py"},
                     {2, 1, {2, 0, 4}},
                     {3, 1, {3, 1, 4}}}),
            "2=2/0 3=3/1 [1]");
}

TEST(RankRulesTest, ALaunchersOnlyRankMayHaveTheLaunchersPlace) {
  const Place place = {.rank = 1, .local_rank = 0, .world_size = 2};
  EXPECT_EQ(PartsOf({{10, 0, place, false, Kind::kLauncher}, {11, 10, place}, {12, 11, place}}),
            "11=1/0 [10]");
}

TEST(RankRulesTest, SpawnedRanksAreKnownOnlyByTheirOrder) {
  EXPECT_EQ(PartsOf({{1}, {2, 1, {}, true}, {3, 1, {}, true}, {4, 1}}), "2=?/0 3=?/1 [1]");
  // Under srun they inherit the task's rank, and may set variables for their own children.
  EXPECT_EQ(
      PartsOf(
          {{1, 0, {1, 0, 2}}, {2, 1, {1, 0, 2}, true}, {3, 1, {1, 0, 2}, true}, {4, 3, {3, 1, 4}}}),
      "2=?/0 3=?/1 [1]");
}

TEST(RankRulesTest, LightningsFirstProcessIsARank) {
  EXPECT_EQ(
      PartsOf({{1, 0, {}, true},
               {.pid = 2, .parent = 1, .claim = {{}, 1, 6}, .has_group = true, .node_rank = 1},
               {.pid = 3, .parent = 1, .claim = {{}, 2, 6}, .has_group = true, .node_rank = 1}}),
      "1=3/0 2=4/1 3=5/2 []");
}

TEST(RankRulesTest, ProbedProcessesAreLeftAlone) {
  EXPECT_EQ(PartsOf({{1, 0, {0, 0, 2}, true, Kind::kProbed}}), "[]");
}

}  // namespace
}  // namespace tracectl
