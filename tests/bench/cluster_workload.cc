#include <algorithm>
#include <deque>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "tests/bench/report.h"
#include "tests/bench/timing.h"
#include "tests/bench/wide_job.h"
#include "tests/bench/workloads.h"
#include "tests/support/certificates.h"
#include "tracectl/v1/analysis_service.grpc.pb.h"
#include "util/system/file.h"

namespace tracectl {
namespace {

constexpr int kBenchNodes = 32;

// Only the calls between daemons go over TCP, so this counts just those.
double LoopbackBytes() {
  double bytes = 0;
  const std::string text = Require(ReadWholeFile("/sys/class/net/lo/statistics/rx_bytes", 100));
  return absl::SimpleAtod(text, &bytes) ? bytes : 0;
}

struct CallCost {
  double seconds = 0;
  double reply_bytes = 0;
  double peer_bytes = 0;
};

template <typename Method, typename Request>
CallCost MeasureCall(const Connection& connection, Method method, const Request& request) {
  constexpr int kCalls = 21;
  CallCost cost;
  cost.reply_bytes = Require(connection.Call(method, request)).ByteSizeLong();
  const double before = LoopbackBytes();
  cost.seconds = MedianSeconds(kCalls, [&] { Require(connection.Call(method, request)); });
  cost.peer_bytes = (LoopbackBytes() - before) / kCalls;
  return cost;
}

// The whole run, in the first lanes of the fullest track of each of the first `ranks` ranks.
v1::ViewportRequest ViewOfRanks(const Connection& connection, int ranks, int lanes_each) {
  const v1::ListTracksResponse listed = Require(connection.Call(&TraceStub::ListTracks, {}));
  std::map<int, v1::Track> fullest;
  for (const v1::Track& track : listed.tracks()) {
    v1::Track& known = fullest[track.rank()];
    if (track.events() > known.events()) known = track;
  }
  v1::ViewportRequest request;
  request.set_width_px(1920);
  v1::Range& range = *request.mutable_filter()->mutable_range();
  range.mutable_begin()->set_unix_ns(fullest[0].extent().first_ns());
  range.mutable_end()->set_unix_ns(fullest[0].extent().last_ns());
  for (int rank = 0; rank < ranks; ++rank) {
    v1::ViewportRequest::Lanes& lanes = *request.add_lanes();
    lanes.set_track_key(fullest[rank].key());
    lanes.set_count(lanes_each);
  }
  return request;
}

std::map<std::string, CallCost> MeasureCalls(const TestDaemon& daemon) {
  daemon.WaitForFiles();
  const auto connection =
      Require(Connection::Open({.server = daemon.address()}, Connection::Purpose::kAskDaemon));
  return {
      {"viewport, 2 lanes of every rank",
       MeasureCall(*connection, &TraceStub::GetViewport, ViewOfRanks(*connection, kBenchNodes, 2))},
      {"viewport, 8 lanes of 4 ranks",
       MeasureCall(*connection, &TraceStub::GetViewport, ViewOfRanks(*connection, 4, 8))},
      {"stats", MeasureCall(*connection, &v1::AnalysisService::Stub::Stats, v1::StatsRequest())},
      {"count", MeasureCall(*connection, &TraceStub::Count, v1::CountRequest())},
  };
}

}  // namespace

void BenchCluster(Workbench& bench) {
  const Certificates secrets;
  const Arguments tls = secrets.IdentityFlags() + secrets.TrustFlags();
  const std::string trace = bench.Write("rank.json", kKinetoTrace, {.bytes = bench.Scaled(30e6)});
  std::deque<TestDaemon> nodes;
  std::vector<std::string> addresses;
  for (int node = 0; node < kBenchNodes; ++node) {
    const std::string job = bench.dir().Path(absl::StrCat("nodes/", node, "/job"));
    std::filesystem::create_directories(job);
    CopyForRank(trace, absl::StrCat(job, "/rank", node, ".json"), node);
    addresses.push_back(absl::StrCat("127.0.0.1:", FreePort()));
    nodes.emplace_back(Arguments{"--watch", job, "--listen", addresses.back()} + tls);
    nodes.back().WaitForFiles();
  }
  const auto alone = MeasureCalls(TestDaemon({"--watch", bench.dir().Path("nodes")}));
  const TestDaemon login(Arguments{"--peers", absl::StrJoin(addresses, ",")} + tls);
  for (const auto& [what, cost] : MeasureCalls(login)) {
    PrintFigure(
        {.what = absl::StrCat(kBenchNodes, " daemons: ", what),
         .value = 1e3 * cost.seconds,
         .unit = "ms",
         .baseline = absl::StrCat("one daemon: ", Amount(1e3 * alone.at(what).seconds, "ms"),
                                  "; from the peers: ", Amount(cost.peer_bytes / 1e3, "kB"),
                                  "; reply: ", Amount(cost.reply_bytes / 1e3, "kB"))});
  }
  std::filesystem::remove_all(bench.dir().Path("nodes"));
}

void BenchManyNodes(Workbench& bench) {
  constexpr int kRanksPerNode = 32;
  constexpr int64_t kSteps = 100;
  const int64_t count = bench.Scaled(256);
  const Certificates secrets;
  const Arguments tls = secrets.IdentityFlags() + secrets.TrustFlags();
  const TempDir dir;
  const int64_t start_ms = NowMs() - kSteps * kWideStepMs;
  std::deque<TestDaemon> nodes;
  std::vector<std::string> addresses;
  for (int node = 0; node < count; ++node) {
    for (int rank = node * kRanksPerNode; rank < (node + 1) * kRanksPerNode; ++rank) {
      std::string log;
      for (int64_t step = 1; step <= kSteps; ++step) {
        log += StepLine(rank, step, start_ms + step * kWideStepMs);
      }
      dir.Write(absl::StrCat(node, "/job/rank", rank, ".log"), log);
    }
    addresses.push_back(absl::StrCat("127.0.0.1:", FreePort()));
    nodes.emplace_back(
        Arguments{"--watch", dir.Path(absl::StrCat(node, "/job")), "--listen", addresses.back()} +
        tls);
  }
  const TestDaemon login(Arguments{"--peers", absl::StrJoin(addresses, ",")} + tls);
  login.WaitForFiles();
  const std::string summary = TracectlOutput(login.With({"summary", "--format", "jsonl"}));
  if (!absl::StrContains(summary, absl::StrCat("\"ranks\":", count * kRanksPerNode))) {
    Require(absl::InternalError("some ranks are missing: " + summary));
  }
  constexpr int kRuns = 3;
  for (const Arguments& command :
       {Arguments{"why"}, {"summary"}, {"status"}, {"query", "--count"}}) {
    const double before = LoopbackBytes();
    const double seconds =
        CommandSeconds(Arguments{BuiltProgram("tracectl")} + login.With(command), kRuns);
    PrintFigure(
        {.what = absl::StrCat("`", absl::StrJoin(command, " "), "` on ", count, " daemons of ",
                              kRanksPerNode, " ranks each"),
         .value = seconds,
         .unit = "s",
         .baseline = "between daemons: " + Amount((LoopbackBytes() - before) / kRuns / 1e6, "MB")});
  }
}

}  // namespace tracectl
