#include <algorithm>
#include <chrono>
#include <cmath>
#include <filesystem>
#include <functional>
#include <future>
#include <random>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "tests/bench/report.h"
#include "tests/bench/timing.h"
#include "tests/bench/workloads.h"

namespace tracectl {
namespace {

constexpr int kViewportPixels = 1920;
constexpr uint32_t kViewportLanes = 60;

template <typename Request>
Request ForRun(const std::string& run) {
  Request request;
  request.mutable_filter()->add_runs(run);
  return request;
}

// Returns seconds, like the other samplers here.
double EmptyCall(const BenchDaemon& daemon) {
  return Seconds([&] { Require(daemon.connection().Call(&TraceStub::ListRuns, {})); });
}

std::string EmptyCallBaseline(const BenchDaemon& daemon) {
  return "an empty call: " + Amount(1e3 * MedianSeconds(101, [&] { EmptyCall(daemon); }), "ms");
}

// A filter on duration must look at every slice.
double ScanSeconds(const BenchDaemon& daemon, const std::string& run) {
  auto request = ForRun<v1::CountRequest>(run);
  request.mutable_filter()->set_min_dur_ns(1);
  return MedianSeconds(3, [&] { daemon.Count(request); });
}

std::string EventCount(const BenchDaemon& daemon, const std::string& run) {
  return Amount(daemon.Count(ForRun<v1::CountRequest>(run)) / 1e6, "M events");
}

// Asks for the lanes of a run's fullest tracks, at any zoom and any place.
class Viewer {
 public:
  static constexpr int kZoomLevels = 20;  // Each halves the range.

  Viewer(const BenchDaemon& daemon, const std::string& run, bool compact)
      : connection_(daemon.connection()),
        request_(ForRun<v1::ViewportRequest>(run)),
        extent_(Require(connection_.Call(&TraceStub::ListRuns, ForRun<v1::ListRunsRequest>(run)))
                    .extent()) {
    auto listed =
        Require(connection_.Call(&TraceStub::ListTracks, ForRun<v1::ListTracksRequest>(run)));
    std::vector<v1::Track> tracks(listed.tracks().begin(), listed.tracks().end());
    std::ranges::stable_sort(tracks, std::greater(), &v1::Track::events);
    for (const v1::Track& track : tracks) {
      if (lanes_ == kViewportLanes) break;
      v1::ViewportRequest::Lanes& lanes = *request_.add_lanes();
      lanes.set_track_key(track.key());
      lanes.set_count(std::min(track.lanes(), kViewportLanes - lanes_));
      lanes_ += lanes.count();
    }
    request_.set_width_px(kViewportPixels);
    request_.set_compact(compact);
  }

  double Look(int zoom) {
    const int64_t span_ns = extent_.last_ns() - extent_.first_ns();
    const int64_t width_ns = std::max<int64_t>(1, span_ns >> zoom);
    const int64_t begin_ns = extent_.first_ns() + random_() % (std::abs(span_ns - width_ns) + 1);
    v1::Range& range = *request_.mutable_filter()->mutable_range();
    range.mutable_begin()->set_unix_ns(begin_ns);
    range.mutable_end()->set_unix_ns(begin_ns + width_ns);
    return Seconds([&] { Require(connection_.Call(&TraceStub::GetViewport, request_)); });
  }

  double LookAnywhere() { return Look(random_() % kZoomLevels); }
  std::string size() const { return absl::StrCat(kViewportPixels, " px by ", lanes_, " lanes"); }

 private:
  const Connection& connection_;
  v1::ViewportRequest request_;
  const v1::Extent extent_;
  uint32_t lanes_ = 0;
  std::mt19937_64 random_;
};

// Takes samples at the pace of a screen while the daemon loads the trace four times over, and
// prints their 99th percentile.
void PrintLatencyDuringLoad(Workbench& bench, BenchDaemon& daemon, Figure figure,
                            absl::FunctionRef<double()> sample) {
  static int loads = 0;
  const std::string run = absl::StrCat("load", ++loads);
  std::filesystem::create_directory(bench.dir().Path(run));
  for (int i = 0; i < 4; ++i) {
    CopyForRank(bench.gzipped_trace(), bench.dir().Path(absl::StrCat(run, "/rank", i, ".json.gz")),
                i);
  }
  daemon.Watch(run, bench.dir().Path(run));
  auto loaded = std::async(std::launch::async, [&] { daemon.WaitForFiles(); });
  std::vector<double> samples;
  std::vector<double> empty_calls;
  do {
    samples.push_back(sample());
    empty_calls.push_back(EmptyCall(daemon));
  } while (loaded.wait_for(std::chrono::milliseconds(8)) != std::future_status::ready);
  loaded.get();

  figure.value = 1e3 * Percentile(samples, 0.99);
  figure.baseline =
      absl::StrCat("median ", Amount(1e3 * Percentile(samples, 0.5), "ms"), " of ", samples.size(),
                   "; an empty call, p99: ", Amount(1e3 * Percentile(empty_calls, 0.99), "ms"));
  PrintFigure(figure);
}

}  // namespace

void BenchFootprint(Workbench& bench) {
  BenchDaemon daemon;
  const double idle_bytes = daemon.PeakBytes();
  daemon.Watch("trace", bench.trace());
  daemon.WaitForFiles();
  const double peak_bytes = daemon.PeakBytes();
  const double trace_bytes = std::filesystem::file_size(bench.trace());
  PrintFigure({.what = "peak memory of the daemon while loading",
               .value = peak_bytes / 1e6,
               .unit = "MB",
               .baseline = "idle: " + Amount(idle_bytes / 1e6, "MB")});

  const double events = daemon.Count({});
  daemon.daemon().Stop();
  double stored_bytes = 0;
  for (const auto& file :
       std::filesystem::recursive_directory_iterator(daemon.daemon().state_dir())) {
    if (file.is_regular_file()) stored_bytes += file.file_size();
  }
  PrintFigure({"stored per event, args included", stored_bytes / events, "bytes", 40, 24,
               "as JSON: " + Amount(trace_bytes / events, "bytes")});
}

void BenchZoom(Workbench& bench) {
  Viewer viewer(bench.trace_daemon(), "trace", /*compact=*/true);
  double slowest = 0;
  for (int zoom = 0; zoom < Viewer::kZoomLevels; ++zoom) {
    slowest = std::max(slowest, MedianSeconds(21, [&] { viewer.Look(zoom); }));
  }
  PrintFigure({.what = absl::StrCat("viewport, ", viewer.size(), ", median at its slowest zoom"),
               .value = 1e3 * slowest,
               .unit = "ms",
               .baseline = EmptyCallBaseline(bench.trace_daemon())});
}

void BenchKernels(Workbench& bench) {
  const BenchDaemon& daemon = bench.trace_daemon();
  const std::string baseline =
      "`query --count --min-dur 1ns`: " +
      Amount(CommandSeconds(daemon.Command({"query", "--count", "--min-dur", "1ns"})), "s");
  for (const Arguments& command : std::vector<Arguments>{
           {"summary"},
           {"breakdown"},
           {"collectives"},
           {"memory"},
           {"memory", "--range=-1s.."},  // A late peak has all allocations before it.
           {"flame"},
           {"flame", "--device", "gpu"},
           {"stats"},
           {"stats", "--by", "module"},
           {"stats", "--by", "step"},
           {"stats", "--name", "aten::*mm", "--by", "name,arg:Input Dims"}}) {
    PrintFigure({absl::StrCat("`", absl::StrJoin(command, " "), "`"),
                 CommandSeconds(daemon.Command(command)), "s", 0.5, 0.2, baseline});
  }
}

void BenchOutput(Workbench& bench) {
  const BenchDaemon& daemon = bench.trace_daemon();
  const double millions = daemon.Count({}) / 1e6;
  const std::string scan =
      "a scan of the rows: " + Amount(millions / ScanSeconds(daemon, "trace"), "M events/s");
  const auto print = [&](const char* what, const Arguments& arguments) {
    PrintFigure(
        {what, millions / CommandSeconds(daemon.Command(arguments)), "M events/s", 1, 3, scan});
  };
  print("`query --format jsonl`", {"query", "--format", "jsonl"});
  print("`export`", {"export", "--output", "-"});
}

void BenchViewport(Workbench& bench) {
  BenchDaemon& daemon = bench.large_daemon();
  const std::string events = EventCount(daemon, "large");
  for (const bool compact : {true, false}) {
    Viewer viewer(daemon, "large", compact);
    PrintLatencyDuringLoad(bench, daemon,
                           {absl::StrCat(compact ? "compact" : "plain", " viewport at ", events,
                                         ", p99 during a load"),
                            0, "ms", 5, 3},
                           [&] { return viewer.LookAnywhere(); });
  }
}

void BenchSearch(Workbench& bench) {
  const BenchDaemon& daemon = bench.large_daemon();
  const std::string events = EventCount(daemon, "large");
  auto next = ForRun<v1::FindHitRequest>("large");
  next.mutable_search()->set_text(std::string(kRareName));
  const double next_seconds = MedianSeconds(101, [&] {
    const auto reply = Require(daemon.connection().Call(&TraceStub::FindHit, next));
    // Skips the same hit on the other ranks, which would be found at once.
    next.set_from_ns(reply.has_hit() ? reply.hit().start_ns() + 1 : 0);
  });
  PrintFigure({absl::StrCat("search at ", events, ": next rare hit"), 1e3 * next_seconds, "ms", 20,
               5, EmptyCallBaseline(daemon)});

  auto total = ForRun<v1::CountRequest>("large");
  total.mutable_search()->set_text("SOFTMAX");
  PrintFigure({absl::StrCat("search at ", events, ": total"),
               1e3 * MedianSeconds(5, [&] { daemon.Count(total); }), "ms", 300, 50,
               "a scan of the rows: " + Amount(1e3 * ScanSeconds(daemon, "large"), "ms")});

  auto page = ForRun<v1::FindHitRequest>("large");
  *page.mutable_search() = total.search();
  page.set_further(499);
  page.set_backward(true);
  for (const bool by_duration : {false, true}) {
    page.set_by_duration(by_duration);
    const double seconds =
        MedianSeconds(5, [&] { Require(daemon.connection().Call(&TraceStub::FindHit, page)); });
    PrintFigure({absl::StrCat("search at ", events, by_duration ? ": the longest" : ": the last",
                              " 500 of a common name"),
                 1e3 * seconds, "ms"});
  }
}

void BenchStats(Workbench& bench) {
  const BenchDaemon& daemon = bench.large_daemon();
  PrintFigure({absl::StrCat("`stats` over ", EventCount(daemon, "large")),
               CommandSeconds(daemon.Command({"stats", "--run", "large"})), "s", 0.45, 0.2,
               "a scan of the rows: " + Amount(ScanSeconds(daemon, "large"), "s")});
}

void BenchLiveLog(Workbench& bench) {
  BenchDaemon daemon;
  int64_t step = 0;
  daemon.Watch("log", bench.dir().Write("live/train.log", JobLogSlice(step)));
  daemon.WaitForFiles();

  TraceStub stub(daemon.connection().channel());
  grpc::ClientContext context;
  const auto changes = stub.Subscribe(&context, ForRun<v1::SubscribeRequest>("log"));
  v1::Change change;
  const auto await_growth = [&] {
    for (const int64_t last_ns = change.extent().last_ns(); change.extent().last_ns() == last_ns;) {
      if (!changes->Read(&change)) Require(daemon.connection().Explain(changes->Finish()));
    }
  };
  await_growth();
  PrintLatencyDuringLoad(bench, daemon,
                         {"log line to subscriber, p99 during a load", 0, "ms", 50, 10}, [&] {
                           return Seconds([&] {
                             bench.dir().Append("live/train.log", JobLogSlice(++step));
                             await_growth();
                           });
                         });
  context.TryCancel();
}

void BenchRestart(Workbench& bench) {
  const auto restart_seconds = [](BenchDaemon& daemon) {
    std::vector<double> samples(3);
    for (double& sample : samples) {
      daemon.daemon().Stop();
      sample = Seconds([&] {
        daemon.daemon().Start();
        CommandSeconds(daemon.Command({"query", "--limit", "1"}), 1);
      });
    }
    return Percentile(samples, 0.5);
  };
  const std::string events = Amount(bench.large_daemon().Count({}) / 1e6, "M events");
  BenchDaemon empty;
  PrintFigure({absl::StrCat("restart to first answer at ", events),
               restart_seconds(bench.large_daemon()), "s", 1, 0.2,
               "with no events: " + Amount(restart_seconds(empty), "s")});
}

}  // namespace tracectl
