#include "tests/gui/fixtures.h"

#include <cstdint>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "absl/time/time.h"

namespace tracectl::gui {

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

}  // namespace tracectl::gui
