#include "tests/gui/fixtures.h"

#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/substitute.h"
#include "absl/time/time.h"

namespace tracectl::gui {
namespace {

std::string SlowThenHungLog(int rank, int slow_rank, bool hangs) {
  std::string log;
  absl::Time time = absl::FromUnixNanos(kFixtureStartNs);
  const auto line = [&](int after_ms, absl::string_view words, int step) {
    time += absl::Milliseconds(after_ms);
    absl::StrAppend(&log, absl::FormatTime("%Y-%m-%d %H:%M:%E3S", time, absl::UTCTimeZone()),
                    " rank ", rank, " ", words, " ", step, "\n");
  };
  for (int step = 0; step <= 40; ++step) {
    const int delay_ms = step >= 20 ? 500 : 0;
    line(1, "data_load begins", step);
    if (hangs && step == 40 && rank == slow_rank) break;
    line(100 + (rank == slow_rank ? delay_ms : 0), "data_load ends", step);
    line(1, "all_reduce begins", step);
    if (!hangs || step < 40)
      line(900 + (rank == slow_rank ? 0 : delay_ms), "all_reduce ends", step);
  }
  return log;
}

constexpr char kSlowThenHungRules[] = R"(rules:
  - {match: '(?P<phase>\w+) begins (?P<step>\d+)', begin: '{phase}', args: [step]}
  - {match: '(?P<phase>\w+) ends', end: '{phase}'}
)";

}  // namespace

std::string FixtureTrace(absl::string_view kernel, int64_t start_ns) {
  std::string json = absl::StrCat(R"({"baseTimeNanoseconds":)", start_ns, R"(,"traceEvents":[)");
  for (int step = 0; step < 10; ++step) {
    const int us = step * 1000;
    absl::SubstituteAndAppend(&json, R"(
{"ph":"X","cat":"cpu_op","name":"step","pid":1,"tid":1,"ts":$0,"dur":1000,"args":{"step":$4}},
{"ph":"X","cat":"cpu_op","name":"前向","pid":1,"tid":1,"ts":$1,"dur":400},
{"ph":"X","cat":"cuda_runtime","name":"launch","pid":1,"tid":1,"ts":$2,"dur":100},
{"ph":"s","cat":"ac2g","name":"ac2g","id":$4,"pid":1,"tid":1,"ts":$2},
{"ph":"X","cat":"kernel","name":"$5","pid":0,"tid":7,"ts":$3,"dur":300},
{"ph":"f","cat":"ac2g","name":"ac2g","id":$4,"pid":0,"tid":7,"ts":$3,"bp":"e"},)",
                              us, us + 100, us + 200, us + 600, step, kernel);
  }
  return json + R"({"ph":"E","pid":1,"tid":1,"ts":5}]})";
}

std::string FixtureModelTrace() {
  std::vector<std::string> events;
  const auto add = [&](absl::string_view category, absl::string_view name, int us, int dur_us,
                       absl::string_view args = "") {
    events.push_back(absl::Substitute(
        R"({"ph":"X","cat":"$0","name":"$1",$2,"ts":$3,"dur":$4,"args":{$5}})", category, name,
        category == "kernel" ? R"("pid":0,"tid":7)" : R"("pid":1,"tid":1)", us, dur_us, args));
  };
  int launches = 0;
  const auto launch = [&](absl::string_view kernel, int us, int kernel_us, int dur_us) {
    const std::string args = absl::StrCat(R"("correlation":)", ++launches);
    add("cuda_runtime", "cudaLaunchKernel", us, 10, args);
    add("kernel", kernel, kernel_us, dur_us, args);
    events.push_back(absl::Substitute(
        R"({"ph":"s","cat":"ac2g","name":"ac2g","id":$0,"pid":1,"tid":1,"ts":$1},
           {"ph":"f","cat":"ac2g","name":"ac2g","id":$0,"pid":0,"tid":7,"ts":$2,"bp":"e"})",
        launches, us, kernel_us));
  };
  constexpr int kGemmUs[] = {100, 300, 200};
  for (int step = 0; step < 3; ++step) {
    const int us = step * 1000;
    add("user_annotation", absl::StrCat("ProfilerStep#", step), us, 1000);
    add("python_function", "train.py(7): run_step", us + 10, 490);
    add("python_function", "nn.Module: Linear_0", us + 20, 400);
    add("python_function", "torch/nn/modules/module.py(1743): _call_impl", us + 30, 380);
    add("python_function", "<built-in function linear>", us + 40, 360);
    add("cpu_op", "aten::mm", us + 50, 340,
        step == 1 ? R"("Input Dims":[[8,8]])" : R"("Input Dims":[[4,4]])");
    launch("gemm", us + 100, us + 500, kGemmUs[step]);
    launch("relu", us + 200, us + 900, 50);
  }
  return absl::StrCat(R"({"baseTimeNanoseconds":)", kFixtureStartNs, R"(,"traceEvents":[)",
                      absl::StrJoin(events, ",\n"), "]}");
}

std::string FixtureRules() {
  return R"(trace:
  timestamp_unit: datetime
  timestamp_format: '%Y-%m-%d %H:%M:%S.%f'
  events:
    - name: work
      start_pattern: '^(\S+ \S+) work begins'
      end_pattern: '^(\S+ \S+) work ends'
)";
}

std::string FixtureLog(int from_second, int to_second) {
  std::string log;
  for (int second = from_second; second < to_second; ++second) {
    const std::string stamp = absl::FormatTime(
        "%Y-%m-%d %H:%M:%S", absl::FromUnixNanos(kFixtureStartNs) + absl::Seconds(second),
        absl::UTCTimeZone());
    absl::StrAppend(&log, stamp, ".000 work begins\n", stamp, ".800 work ends\n");
  }
  return log;
}

ViewOptions SlowThenHungJob(const TempDir& dir, int ranks, bool hangs) {
  for (int rank = 0; rank < ranks; ++rank) {
    dir.Write(absl::StrCat("logs/rank", rank, ".log"), SlowThenHungLog(rank, ranks - 2, hangs));
  }
  return {.files = {dir.Path("logs")},
          .connection = {.rules_file = dir.Write("rules.yaml", kSlowThenHungRules)}};
}

}  // namespace tracectl::gui
