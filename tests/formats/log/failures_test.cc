#include <algorithm>
#include <random>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "daemon/formats/causes/causes.h"
#include "gmock/gmock.h"
#include "tests/formats/log/parsed_log.h"

namespace tracectl {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::vector<RecordingLogSink::Entry> FailuresIn(const RecordingLogSink& sink) {
  std::vector<RecordingLogSink::Entry> failures;
  for (const auto& [ordinal, entry] : sink.entries) {
    if (IsFailure(entry.role)) failures.push_back(entry);
  }
  return failures;
}

TEST(FailuresTest, ALineGivesItsCauseOnceOrNone) {
  const std::pair<const char*, const char*> cases[] = {
      {"ValueError: bad shape", "exception"},
      {"  what():  vector::_M_range_check", "exception"},
      {"fit.py: error: unrecognized arguments: --fast", "exception"},
      {"torch.OutOfMemoryError: HIP out of memory. Tried to allocate 2.00 GiB.", "out_of_memory"},
      {"RuntimeError: NPU out of memory. Tried to allocate 2.00 GiB (NPU 1;", "out_of_memory"},
      {"RuntimeError: CUDA error: out of memory", "out_of_memory"},
      {"RuntimeError: CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `f`", "out_of_memory"},
      {"jaxlib.XlaRuntimeError: RESOURCE_EXHAUSTED: Out of memory allocating 8 B", "out_of_memory"},
      {"OOM when allocating tensor with shape[8,8] and type float", "out_of_memory"},
      {"Out of memory error on GPU 1. Cannot allocate 2GB memory on GPU 1", "out_of_memory"},
      {"slurmstepd: error: Detected 2 oom-kill event(s) in step 4.0", "host_out_of_memory"},
      {"[ 91.2] Out of memory: Killed process 77 (python) total-vm:9kB", "host_out_of_memory"},
      {"ray.exceptions.OutOfMemoryError: Task was killed due to the node running low on memory.",
       "host_out_of_memory"},
      {"RuntimeError: CUDA error: device-side assert triggered", "cuda_error"},
      {"Memory access fault by GPU node-3 on address 0x7f00. Reason: Unknown.", "cuda_error"},
      {"RuntimeError: CUDA error: uncorrectable ECC error encountered", "hardware"},
      {"RuntimeError: f:g.cc:1 NPU function error: UCE ERROR, error code is 507053", "hardware"},
      {"[ 91.2] NVRM: Xid (PCI:0000:3b:00): 48, pid=7, DBE", "hardware"},
      {"n1:7:9 [0] net_ib.cc:2 NCCL WARN NET/IB: Got completion from peer 10.0.0.2<5> with status",
       "network"},
      {"torch.distributed.DistNetworkError: The server socket has failed to listen", "rendezvous"},
      {"RuntimeError: DataLoader worker (pid 7) is killed by signal: Bus error.", "dataloader"},
      {"RuntimeError: DataLoader worker (pid 7) is killed by signal: Terminated.", "cancelled"},
      {"OSError: [Errno 28] 设备上没有空间", "disk_full"},
      {"Exception: Current loss scale already at minimum - cannot decrease scale", "divergence"},
      {"Fatal Python error: Bus error", "crash"},
      {"go.sh: 行 4:  77 已杀死               python fit.py", "worker_exit"},
      {"KeyboardInterrupt", "cancelled"},
      {"error: *** JOB 4 ON n1 CANCELLED AT 2024-06-20T01:00:00 DUE TO PREEMPTION ***",
       "preempted"},
      {"srun: error: Node failure on n2", "node_failure"},

      {R"(    raise RuntimeError("CUDA out of memory"))", ""},
      {"        ValueError: if the shape is wrong", ""},
      {"TestError: 0.31", ""},
      {"[INFO] retrying after TimeoutError: no answer", ""},
      {"UserWarning: CUDA initialization: CUDA unknown error", ""},
      {"[ 91.2] NVRM: Xid (PCI:0000:3b:00): 63, pid=7, Row Remapper", ""},
      {"go.sh: line 9:  78 Terminated              nvidia-smi -l 5", ""},
      {"torch.distributed.elastic.multiprocessing.errors.ChildFailedError: ", ""},
  };
  for (const auto& [line, role] : cases) {
    std::vector<absl::string_view> roles;
    for (const auto& failure : FailuresIn(ParsedLog(RuleSet::Presets(), line).sink)) {
      roles.push_back(RoleName(failure.role));
    }
    EXPECT_EQ(absl::StrJoin(roles, " "), role) << line;
  }
}

TEST(FailuresTest, TracebacksStayWholeHoweverRanksInterleave) {
  constexpr int kRanks = 5;
  for (int seed = 0; seed < 30; ++seed) {
    std::mt19937 random(seed);
    std::vector<std::vector<std::string>> lines(kRanks);
    std::vector<int> turns;
    std::multiset<std::string> expected;
    for (int rank = 0; rank < kRanks; ++rank) {
      lines[rank] = {"Traceback (most recent call last):"};
      std::vector<std::string> frames;
      for (int depth = 0; depth <= static_cast<int>(random() % 4); ++depth) {
        lines[rank].push_back(absl::StrCat("  File \"r", rank, ".py\", line ", depth, ", in f"));
        lines[rank].push_back("    f()");
        frames.push_back(absl::StrCat(R"(File \"r)", rank, R"(.py\", line )", depth, ", in f"));
      }
      lines[rank].push_back(rank == 0 ? "StopIteration" : "KeyError: 'x'");
      expected.insert(absl::StrCat(R"("stack":")", absl::StrJoin(frames, "\\n"), "\""));
      turns.insert(turns.end(), lines[rank].size(), rank);
    }
    std::ranges::shuffle(turns, random);
    std::string text;
    std::vector<size_t> printed(kRanks);
    for (const int rank : turns) {
      absl::StrAppend(&text, "[rank", rank, "]: ", lines[rank][printed[rank]++], "\n");
    }
    std::multiset<std::string> stacks;
    for (const auto& failure : FailuresIn(ParsedLog(RuleSet::Presets(), text).sink)) {
      const size_t begin = failure.args.find(R"("stack")");
      stacks.insert(failure.args.substr(begin, failure.args.find(R"(,"line")") - begin));
    }
    EXPECT_EQ(stacks, expected) << "seed " << seed;
  }
}

TEST(FailuresTest, FaulthandlersFramesAreTheCurrentThreadsOutermostFirst) {
  const ParsedLog log(RuleSet::Presets(), R"(Fatal Python error: Segmentation fault

Thread 0x00007f01 (most recent call first):
  File "threading.py", line 9 in _bootstrap

Current thread 0x00007f02 (most recent call first):
  File "ops.py", line 2 in fused
  File "fit.py", line 1 in <module>
)");
  const auto failures = FailuresIn(log.sink);
  ASSERT_EQ(failures.size(), 2U);
  EXPECT_THAT(failures[1].args,
              HasSubstr(R"("chained":1,"stack":"File \"fit.py\", line 1, in <module>\n)"
                        R"(File \"ops.py\", line 2, in fused")"));
}

TEST(FailuresTest, LinesAreNumberedAsInAnEditorWhereverTheTextIsCut) {
  const std::string text = "a\rb\rc\r\nd\nKeyError: 'x'\r\ne\rKeyError: 'y'\n";
  for (size_t cut = 0; cut <= text.size(); ++cut) {
    LogParser parser(RuleSet::Presets());
    RecordingLogSink sink;
    const size_t done = parser.Feed(text.substr(0, cut), ContextOfLogDay(), sink);
    parser = LogParser::Restore(RuleSet::Presets(), parser.Save()).value();
    parser.FeedLast(text.substr(done), ContextOfLogDay(), sink);
    std::vector<std::string> args;
    for (const auto& failure : FailuresIn(sink)) args.push_back(failure.args);
    EXPECT_THAT(args, ElementsAre(HasSubstr(R"("line":3,)"), HasSubstr(R"("line":4,)"))) << cut;
  }
}

// Root causes are found by following symptoms, so that must come to an end.
int LongestChainOfSymptoms(const Cause& cause, int limit) {
  int longest = 0;
  for (const Role other : limit > 0 ? cause.symptom_of : std::vector<Role>()) {
    longest = std::max(longest, 1 + LongestChainOfSymptoms(CauseOf(other), limit - 1));
  }
  return longest;
}

TEST(FailuresTest, EveryFailureHasACauseWithAdviceAndNoCircleOfSymptoms) {
  for (int number = 0; number <= UINT8_MAX; ++number) {
    const auto role = static_cast<Role>(number);
    if (!IsFailure(role) || RoleName(role).empty()) continue;
    EXPECT_EQ(CauseOf(role).role, role);
    EXPECT_NE(CauseOf(role).advice, "") << RoleName(role);
    EXPECT_LT(LongestChainOfSymptoms(CauseOf(role), 8), 8) << RoleName(role);
  }
}

}  // namespace
}  // namespace tracectl
