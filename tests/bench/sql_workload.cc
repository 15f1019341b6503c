#include <cstdint>
#include <string>

#include "absl/strings/str_cat.h"
#include "tests/bench/report.h"
#include "tests/bench/timing.h"
#include "tests/bench/workloads.h"
#include "tracectl/v1/sql_service.grpc.pb.h"

namespace tracectl {
namespace {

struct SqlTiming {
  double seconds = 0;
  int64_t counted = 0;  // The sum of the answer's first column.
};

SqlTiming TimeSql(const BenchDaemon& daemon, const std::string& query, int runs) {
  v1::SqlRequest request;
  request.set_query(query);
  SqlTiming timing;
  const auto add = [&](const v1::SqlBatch& batch) {
    for (const v1::SqlBatch::Row& row : batch.rows()) timing.counted += row.values(0).integer();
    return absl::OkStatus();
  };
  timing.seconds = MedianSeconds(runs, [&] {
    timing.counted = 0;
    Require(daemon.connection().Stream(&v1::SqlService::Stub::Sql, request, add));
  });
  if (timing.counted == 0) Require(absl::NotFoundError("no rows for " + query));
  return timing;
}

void PrintSelectiveSql(const BenchDaemon& daemon, const std::string& what,
                       const std::string& where) {
  const auto [seconds, rows] =
      TimeSql(daemon, "SELECT count(*), sum(dur_ns) FROM events WHERE " + where, 9);
  PrintFigure(
      {absl::StrCat("SQL, ", rows, " of those events by ", what), 1e3 * seconds, "ms", 50, 10});
}

void PrintSqlRate(const BenchDaemon& daemon, const std::string& what, const std::string& query,
                  std::optional<double> floor = std::nullopt) {
  const auto [seconds, rows] = TimeSql(daemon, query, 1);
  PrintFigure({absl::StrCat("SQL, ", what, " over ", Amount(rows / 1e6, "M rows")),
               rows / 1e6 / seconds, "M rows/s", floor,
               floor ? std::optional(2 * *floor) : std::nullopt});
}

constexpr char kTotalsByName[] = "SELECT count(*), name, sum(dur_ns) FROM events GROUP BY name";

}  // namespace

void BenchSql(Workbench& bench) {
  const BenchDaemon& large = bench.large_daemon();
  PrintSqlRate(large, "`GROUP BY name`", kTotalsByName, 5);
  const v1::Extent extent = Require(large.connection().Call(&TraceStub::ListRuns, {})).extent();
  const int64_t span_ns = extent.last_ns() - extent.first_ns();
  const int64_t middle_ns = extent.first_ns() + span_ns / 2;
  PrintSelectiveSql(large, "name", absl::StrCat("name = '", kRareName, "'"));
  PrintSelectiveSql(
      large, "time",
      absl::StrCat("start_ns BETWEEN ", middle_ns, " AND ", middle_ns + span_ns / 10'000));

  const BenchDaemon& trace = bench.trace_daemon();
  PrintSqlRate(trace, "`GROUP BY name`", kTotalsByName, 5);
  PrintSqlRate(trace, "the same with self and GPU time",
               "SELECT count(*), name, sum(self_ns), sum(gpu_ns) FROM events GROUP BY name");
  PrintSqlRate(trace, "`GROUP BY` an expression",
               "SELECT count(*), sum(dur_ns) FROM events GROUP BY start_ns / 1000000000");
  PrintSqlRate(trace, "kernels joined to their operators",
               "SELECT count(*), op.name FROM events k JOIN events l ON l.id = k.launch "
               "JOIN events op ON op.id = l.parent WHERE k.cat = 'kernel' GROUP BY 2");
}

void BenchReport(Workbench& bench) {
  const BenchDaemon& daemon = bench.trace_daemon();
  const std::string output = bench.dir().Path("report.html");
  PrintFigure({"`report` on that trace",
               CommandSeconds(daemon.Command({"report", "--output", output})), "s", std::nullopt,
               std::nullopt,
               "`summary`: " + Amount(CommandSeconds(daemon.Command({"summary"})), "s")});
}

}  // namespace tracectl
