#include <random>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "daemon/formats/log/rules/compiled_rules.h"
#include "gmock/gmock.h"
#include "tests/formats/log/parsed_log.h"

namespace tracectl {
namespace {

using testing::ElementsAre;
using testing::UnorderedElementsAre;

absl::string_view WithoutPrefixes(absl::string_view line, Author* author) {
  Stamp relayed;
  return RuleSet::Presets().compiled().prefixes->Strip({line}, author, &relayed);
}

// Each as "NAME/RANK@HOST".
std::vector<std::string> WritersOf(const ParsedLog& log) {
  std::vector<std::string> writers;
  for (const Process& process : log.parser.layout().processes) {
    writers.push_back(absl::StrCat(
        process.name, "/", process.rank ? absl::StrCat(*process.rank) : "", "@", process.host));
  }
  return writers;
}

TEST(WritersTest, ReadsStackedPrefixes) {
  const std::pair<const char*, Author> cases[] = {
      {"x", {}},
      {" 7: x", {.task = 7, .task_in_doubt = true}},
      {"1: [default7]:[rank15]:x", {.task = 1, .local_rank = 7, .rank = 15, .task_in_doubt = true}},
      {"[1,3]<stdout>:x", {.task = 3}},
      {"[3]<stderr>: x", {.task = 3}},
      {"[pod/w-0/torch] 2024-06-20T00:00:01.500000000Z [default1]:x",
       {.local_rank = 1, .node = "w-0"}},
      {"2024-06-20T08:00:01.5+08:00 stdout F x", {}},
      {"10.0.0.2: [default1]:x", {.local_rank = 1, .node = "10.0.0.2"}},
      {"head: (Worker pid=12) x", {.pid = 12, .name = "Worker", .node = "head"}},
      {"gpu07: x", {.node = "gpu07", .node_in_doubt = true}},
      {"trainer-1  | [default1]:x", {.local_rank = 1, .node = "trainer-1"}},
      {"[rank3]:x", {.local_rank = 3}},
      {"[rank3]: x", {.rank = 3, .rank_may_be_local = true}},
      {"[rank3]:[rank11]: x", {.local_rank = 3, .rank = 11}},
      {"(Worker pid=12, ip=10.0.0.2) x", {.pid = 12, .name = "Worker", .host = "10.0.0.2"}}};
  for (const auto& [line, want] : cases) {
    Author author;
    EXPECT_EQ(WithoutPrefixes(line, &author), "x") << line;
    EXPECT_TRUE(author == want) << line;
  }
  for (const char* line : {"12:30:00 x", "1718897955: x", "[INFO]: x", "(see above) x", "INFO: x",
                           "[epoch1]: x", "2024-06-20T00:00:01.500+00:00 [default1]: x",
                           "2024-06-20 | x", "[pod/x", "[a]<stdout>:x"}) {
    Author author;
    EXPECT_EQ(WithoutPrefixes(line, &author), line);
  }
}

TEST(WritersTest, TheFilterNeverHidesAPrefix) {
  const std::vector<std::string> parts = {
      " ",        "7",         ": ",    "gpu1",     "-",          "[rank3]:",
      "[default", "]:",        "(",     " pid=4) ", "[pod/a",     "] ",
      "|",        "<stdout>:", "[1,2]", "训练",     "2024-06-20", "T00:00:01Z stdout F "};
  const LauncherPrefixes& prefixes = *RuleSet::Presets().compiled().prefixes;
  PrefixFilter filter;
  std::mt19937 random(1);
  int ruled_out = 0;
  for (int round = 0; round < 20'000; ++round) {
    std::string line;
    for (int part = 0; part < 7; ++part) line += parts[random() % parts.size()];
    if (filter.MayHavePrefix(prefixes, line)) continue;
    ++ruled_out;
    Author author;
    ASSERT_EQ(WithoutPrefixes(line, &author), line);
  }
  EXPECT_GT(ruled_out, 2000);
}

TEST(WritersTest, ALabelTellsWritersApartWhateverItsNameButProvesNoHost) {
  for (const std::string name :
       {"gpu01", "nid001", "alpha", "Kestrel-B", "10.0.0.2", "4090-a.lab"}) {
    for (const char* opening :
         {"2024-06-20 00:00:01,000 step", "2024-06-20 00:00:01 [INFO]", " [2024-06-20 00:00:01.5]",
          "[INFO|trainer.py:1] 2024-06-20 00:00:01,000 >>", "W0620 00:00:01.0 7 api.py:1]"}) {
      const ParsedLog log(MarkRules(), absl::StrCat(name, ": ", opening, " mark\nother7: ", opening,
                                                    " mark\n", name, ": mark\n"));
      EXPECT_THAT(WritersOf(log), ElementsAre(name + "/@", "other7/@")) << opening;
    }
  }
}

TEST(WritersTest, AProgramsOwnWordsAreNoLabels) {
  for (const char* opening :
       {"loss: 2.3", "top1: 76.3", "Epoch 3: 2024-06-20 00:00:01,000",
        "eval1:", "INFO: 2024-06-20 00:00:01,000", "info: [2024-06-20 00:00:01]",
        "RuntimeError: [rank0]:", "time: 2024-06-20 00:00:01,000",
        "deadline: 2024-06-20 00:00:01 at the latest"}) {
    EXPECT_THAT(WritersOf(ParsedLog(MarkRules(), absl::StrCat(opening, " mark\n"))),
                ElementsAre("/@"))
        << opening;
  }
}

TEST(WritersTest, AWordIsANodeOnlyOnceALineProvesIt) {
  const ParsedLog log(CompileRulesOrFail("rules: [{match: '^(?P<词>mark)', instant: '{词}'}]"),
                      R"(gpu1: 2024-06-20 00:00:01 up
eval1: mark
eta: 2024-06-20 00:00:09
gpu1: mark
)");
  EXPECT_THAT(log.events(), ElementsAre(R"(mark @1 {"time":"estimated"})"));
  EXPECT_THAT(WritersOf(log), ElementsAre("gpu1/@"));
}

TEST(WritersTest, AUsersPrefixMayLieOutsideALaunchersOrInside) {
  const ParsedLog log(CompileRulesOrFail(R"(
prefixes: ['<(?P<host>\w+) 进程(?P<rank>\d+)> ']
rules: [{match: ^mark, instant: mark}]
)"),
                      "<a 进程3> [default1]:mark\n[default0]:<b 进程4> mark\n");
  EXPECT_THAT(WritersOf(log), ElementsAre("local rank 1/3@a", "local rank 0/4@b"));
}

TEST(WritersTest, LocalRanksNeitherMergeNorPassForGlobalOnes) {
  const ParsedLog log(MarkRules(), R"(0: 2024-06-20 00:00:01 torchrun starts
0: [default1]:2024-06-20 00:00:02 mark
1: [default1]:2024-06-20 00:00:03 mark
1: [default1]:[rank9]:[W620 00:00:04.0 a.cpp:1] now its rank is known
0: 2024-06-20 00:00:05 mark
[rank2]:W0620 00:00:06.0 1 a.py:1] mark
[rank2]:so that was torchrun's prefix
)");
  EXPECT_THAT(log.events(), ElementsAre("mark @2 local 1", "mark @3 rank 9 local 1", "mark @5",
                                        "mark @6 local 2"));
}

TEST(WritersTest, EachNodeHasItsOwnLocalRanks) {
  for (const absl::string_view prefix : {"gpu$0: ", "[pod/gpu$0/torch] "}) {
    const auto line = [&](int node, absl::string_view text) {
      return absl::StrCat(absl::Substitute(prefix, node), text, "\n");
    };
    const ParsedLog log(MarkRules(), line(1, "[default1]:2024-06-20 00:00:01 mark") +
                                         line(2, "[default1]:2024-06-20 00:00:02 mark") +
                                         line(2, "[default1]:[rank9]: its rank") +
                                         line(2, "2024-06-20 00:00:03 mark"));
    EXPECT_THAT(log.events(), ElementsAre("mark @1 local 1", "mark @2 rank 9 local 1", "mark @3"))
        << prefix;
  }
}

TEST(WritersTest, SilentRanksAreListedButNumberedListsAreNot) {
  EXPECT_EQ(
      ParsedLog(MarkRules(), "0: hello\n1: hello\n1: mark\n").parser.layout().processes.size(), 2);
  EXPECT_EQ(ParsedLog(MarkRules(), "0: cat\n1: dog\nmark\n").parser.layout().processes.size(), 1);
}

TEST(WritersTest, TorchrunsReportSpeaksForAllItsWorkersAndNoOthers) {
  const ParsedLog log(RuleSet::Presets(), R"([rank3]: a
[rank4]: a
[rank6]: a
[rank7]: a
W0620 00:00:01.0 70 api.py:1] Sending process 71 closing signal SIGTERM
W0620 00:00:01.0 70 api.py:1] Sending process 73 closing signal SIGTERM
E0620 00:00:02.0 70 api.py:2] failed (exitcode: 1) local_rank: 1 (pid: 72) of binary: python
  host      : b
  rank      : 5 (local_rank: 1)
  exitcode  : 1 (pid: 72)
)");
  EXPECT_THAT(WritersOf(log),
              UnorderedElementsAre("/3@", "/4@b", "/6@b", "/7@", "/@", "local rank 1/5@b"));
}

TEST(WritersTest, TorchrunsReportSpeaksForAllUnderItsLabel) {
  const ParsedLog log(RuleSet::Presets(), R"(0: [default3]:RuntimeError: CUDA out of memory.
1: [default3]:RuntimeError: CUDA out of memory.
1: [default0]:b:1:2 [0] NCCL INFO comm 0x1 - Init COMPLETE
1:   host      : b.cluster
1:   rank      : 4 (local_rank: 0)
1:   exitcode  : 1 (pid: 72)
)");
  EXPECT_THAT(WritersOf(log),
              UnorderedElementsAre("task 0, local rank 3/@", "task 1, local rank 3/7@b",
                                   "task 1, local rank 0/4@b"));
}

}  // namespace
}  // namespace tracectl
