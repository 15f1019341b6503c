#include <iostream>
#include <iterator>
#include <memory>
#include <optional>
#include <string>

#include "absl/strings/str_cat.h"
#include "clients/cli/commands.h"
#include "clients/cli/terminal.h"
#include "present/tables/sql_table.h"
#include "tracectl/v1/sql_service.grpc.pb.h"
#include "util/status_macros.h"
#include "util/text/utf8.h"

namespace tracectl {
namespace {

class SqlCommand : public Command {
 public:
  void DefineFlags(CLI::App& app) override {
    app.add_option("QUERY", query_, "One SELECT in SQLite's dialect, or - for standard input")
        ->required();
    app.add_option("--timeout", time_limit_ns_, "Give up after this long (default: 1m, at most 1h)")
        ->type_name("DURATION")
        ->transform(DurationInNs());
    scope_.DefineFlags(FilterScope::kEvents, app);
  }

  std::string Examples() const override {
    return std::string(kSqlTablesGuide) + R"(

Examples:
  tracectl sql "SELECT name, sum(self_ns) AS self_ns FROM events
                GROUP BY name ORDER BY 2 DESC LIMIT 10" trace.json.gz
  tracectl sql "SELECT rank, median(dur_ns) FROM steps GROUP BY rank" --run gpt
  tracectl sql - traces/ --format csv < query.sql
)";
  }

  absl::Status Run(CommandContext& context) override {
    if (query_ == "-") query_.assign(std::istreambuf_iterator<char>(std::cin), {});
    if (ToValidUtf8(query_) != query_) return UsageError("the query is not UTF-8; save it as that");
    RETURN_IF_ERROR(context.ConnectToJudge(scope_.files, scope_.filter));
    v1::SqlRequest request;
    *request.mutable_filter() = scope_.filter;
    request.set_query(query_);
    if (time_limit_ns_) request.set_time_limit_ns(*time_limit_ns_);
    absl::Status status =
        context.Stream(&v1::SqlService::Stub::Sql, request,
                       [&](const v1::SqlBatch& batch) { return Print(context, batch); });
    if (writer_ != nullptr) RETURN_IF_ERROR(writer_->Flush());
    if (absl::IsInvalidArgument(status)) return UsageError(status.message());
    if (status.ok() && first_.rows().empty() && context.format() == OutputFormat::kTable) {
      PrintNote("No rows.");
    }
    return status;
  }

 private:
  absl::Status Print(CommandContext& context, const v1::SqlBatch& batch) {
    if (writer_ == nullptr) first_ = batch;
    const OutputTable table = SqlTable(first_, batch);
    if (writer_ == nullptr) {
      ASSIGN_OR_RETURN(writer_, context.NewRowWriter(table.columns, scope_.filter));
    }
    absl::Status status;
    table.for_each_row([&](const OutputRow& row) {
      if (status.ok()) status = writer_->Write(row.cells);
    });
    return status;
  }

  Scope scope_;
  std::string query_;
  std::optional<int64_t> time_limit_ns_;
  v1::SqlBatch first_;
  std::unique_ptr<RowWriter> writer_;
};

}  // namespace

std::unique_ptr<Command> NewSqlCommand() { return std::make_unique<SqlCommand>(); }

}  // namespace tracectl
