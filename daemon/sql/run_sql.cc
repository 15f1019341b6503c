#include "daemon/sql/run_sql.h"

#include <simdjson.h>

#include <optional>
#include <string>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "daemon/analysis/roster/attempt_numbers.h"
#include "daemon/query/events/event_batcher.h"
#include "daemon/sql/database.h"
#include "daemon/sql/sql_memory.h"
#include "daemon/sql/virtual_tables.h"
#include "util/status_macros.h"
#include "util/system/steady_clock.h"
#include "util/text/json_text.h"
#include "util/text/units.h"
#include "util/text/utf8.h"

namespace tracectl {
namespace {

constexpr absl::Duration kDefaultTimeLimit = absl::Minutes(1);
constexpr absl::Duration kLongestTimeLimit = absl::Hours(1);

void DescribeColumns(sqlite3_stmt* statement, v1::SqlBatch* batch) {
  absl::flat_hash_set<std::string> taken;
  for (int i = 0; i < sqlite3_column_count(statement); ++i) {
    const std::string given =
        ToValidUtf8(absl::NullSafeStringView(sqlite3_column_name(statement, i)));
    std::string name = given.empty() ? "column" : given;
    for (int copy = 2; !taken.insert(name).second; ++copy) name = absl::StrCat(given, "_", copy);
    v1::SqlBatch::Column& column = *batch->add_columns();
    column.set_name(name);
    column.set_json(absl::NullSafeStringView(sqlite3_column_decltype(statement, i)) == kJsonType);
  }
}

// A UNION can put any text under a column that began as JSON.
std::string AsJsonLine(std::string text) {
  thread_local simdjson::dom::parser parser;
  if (!absl::StrContains(text, '\n') && parser.parse(text).error() == simdjson::SUCCESS)
    return text;
  std::string quoted;
  AppendJsonString(text, &quoted);
  return quoted;
}

// Returns about how many bytes it takes.
size_t AddRow(sqlite3_stmt* statement, const v1::SqlBatch& heading, v1::SqlBatch::Row* row) {
  size_t bytes = 0;
  for (int i = 0; i < heading.columns_size(); ++i) {
    sqlite3_value* const value = sqlite3_column_value(statement, i);
    v1::SqlValue& out = *row->add_values();
    const int type = sqlite3_value_type(value);
    if (type == SQLITE_INTEGER) out.set_integer(sqlite3_value_int64(value));
    if (type == SQLITE_FLOAT) out.set_number(sqlite3_value_double(value));
    if (type == SQLITE_TEXT || type == SQLITE_BLOB) {
      std::string text = type == SQLITE_TEXT ? ToValidUtf8(TextOfValue(value))
                                             : absl::BytesToHexString(TextOfValue(value));
      out.set_text(heading.columns(i).json() ? AsJsonLine(std::move(text)) : std::move(text));
    }
    bytes += sizeof(int64_t) + out.text().size();
  }
  return bytes;
}

// Sends all rows but those of the last batch, which it returns.
absl::StatusOr<v1::SqlBatch> SendAnswer(sqlite3_stmt* statement, const v1::SqlRequest& request,
                                        ReplyStream<v1::SqlBatch> reply) {
  v1::SqlBatch heading;
  DescribeColumns(statement, &heading);
  v1::SqlBatch batch = heading;
  size_t bytes = 0;
  for (uint64_t rows = 0;; ++rows) {
    const int result = sqlite3_step(statement);
    if (result == SQLITE_DONE) return batch;
    if (result != SQLITE_ROW) return LastSqlError(sqlite3_db_handle(statement));
    if (request.has_limit() && rows == request.limit()) {
      batch.set_truncated(true);
      return batch;
    }
    bytes += AddRow(statement, heading, batch.add_rows());
    if (!BatchIsFull(batch.rows_size(), bytes)) continue;
    RETURN_IF_ERROR(reply(batch));
    batch.Clear();
    bytes = 0;
  }
}

absl::Status RunUntilStopped(const v1::SqlRequest& request, TableSource open,
                             EvidenceSource collect, const Cancellation& stop,
                             ReplyStream<v1::SqlBatch> reply) {
  ASSIGN_OR_RETURN(const std::unique_ptr<Tables> tables, open(stop));
  std::optional<AttemptNumbers> attempts;
  const auto add_attempts = [&](v1::TableScan* scan) -> absl::Status {
    if (!Reads(*scan, v1::TableScan::COLUMN_ATTEMPT)) return absl::OkStatus();
    if (!attempts) {
      ASSIGN_OR_RETURN(attempts, NumberAttempts(request.filter(), collect));
    }
    *scan->mutable_attempts() = *attempts;
    return absl::OkStatus();
  };
  VirtualTables virtual_tables(tables.get(), QueryWords(request.query()), add_attempts, stop);

  const SqliteMemoryLimit memory_limit;
  ASSIGN_OR_RETURN(const SqlDatabase database, OpenSealedDatabase(stop));
  virtual_tables.AddTo(database.get());
  ASSIGN_OR_RETURN(const SqlStatement statement, PrepareQuery(database.get(), request.query()));
  absl::StatusOr<v1::SqlBatch> last = SendAnswer(statement.get(), request, reply);
  RETURN_IF_ERROR(virtual_tables.status());
  RETURN_IF_ERROR(tables->status());
  RETURN_IF_ERROR(last.status());
  tables->ReportGaps(last->mutable_gaps());
  return reply(*last);
}

}  // namespace

absl::Status RunSql(const v1::SqlRequest& request, TableSource open, EvidenceSource collect,
                    const Cancellation& cancellation, ReplyStream<v1::SqlBatch> reply) {
  const absl::Duration time_limit =
      request.has_time_limit_ns() ? absl::Nanoseconds(request.time_limit_ns()) : kDefaultTimeLimit;
  if (time_limit <= absl::ZeroDuration() || time_limit > kLongestTimeLimit) {
    return absl::InvalidArgumentError("the time limit must be above 0 and at most an hour");
  }
  SteadyTime deadline = SteadyNow() + time_limit;
  const Cancellation stop([&] { return cancellation.requested() || SteadyNow() > deadline; });
  const auto send = [&](const v1::SqlBatch& batch) {
    // Rows that were made after a stop may be wrong.
    RETURN_IF_ERROR(stop.Check());
    const SteadyTime began = SteadyNow();
    absl::Status sent = reply(batch);
    deadline += SteadyNow() - began;
    return sent;
  };
  absl::Status status = RunUntilStopped(request, open, collect, stop, send);
  if (status.ok() || !stop.requested()) return status;
  RETURN_IF_ERROR(cancellation.Check());
  return absl::ResourceExhaustedError(absl::StrCat(
      "the query ran for longer than its limit of ",
      FormatDuration(absl::ToInt64Nanoseconds(time_limit)),
      "; narrow it, raise --timeout or, to join on anything but an id or a time, first put one "
      "side into WITH name AS MATERIALIZED (...)"));
}

}  // namespace tracectl
