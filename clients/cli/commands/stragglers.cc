#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "clients/cli/commands.h"
#include "clients/cli/findings.h"
#include "present/analysis_text.h"
#include "util/status_macros.h"

namespace tracectl {
namespace {

std::vector<OutputColumn> StragglerColumns() {
  return {{"name", "PHASE", ColumnType::kName},
          {"lost_ns", "LOST", ColumnType::kDuration},
          {"delay_ns", "LATE BY", ColumnType::kDuration},
          {"slow_steps", "STEPS", ColumnType::kCount},
          {"since_step", "SINCE", ColumnType::kInteger, /*optional=*/true},
          {"last_step", "LAST", ColumnType::kInteger, /*optional=*/true},
          {"start_ns", "FIRST AT", ColumnType::kEventTime},
          {"evidence", "SEEN IN", ColumnType::kWord},
          {"before_restart", "", ColumnType::kBool},
          {"", "ATTEMPT", ColumnType::kWord, /*optional=*/true}};
}

absl::Status WriteStraggler(const v1::Straggler& row, bool several_runs, RowWriter& writer) {
  return writer.Write(
      WorkerCellsAnd(row.worker(), several_runs,
                     {row.phase(), row.lost_ns(), row.delay_ns(), row.slow_steps(),
                      Cell::If(row.has_since_step(), row.since_step()),
                      Cell::If(row.has_last_step(), row.last_step()), row.spot().start_ns(),
                      row.from_collectives() ? "collectives" : "phases", row.before_restart(),
                      Cell::If(row.before_restart(), "earlier")}));
}

class StragglersCommand : public Command {
 public:
  void DefineFlags(CLI::App& app) override { selection_.DefineFlags(FilterScope::kEvents, app); }

  std::string Examples() const override {
    return R"(It compares the same phase of the same step across the ranks' logs, and matches the collectives
in their traces. It uses only durations, so clocks need not agree. A healthy job gives no rows.

Examples:
  tracectl stragglers --run gpt --range=-10m..
  tracectl stragglers logs/ --rules perf.yaml
  tracectl stragglers traces/
)";
  }

  absl::Status Run(CommandContext& context) override {
    RETURN_IF_ERROR(context.Connect(selection_.files));
    v1::StragglersRequest request;
    *request.mutable_filter() = selection_.filter;
    ASSIGN_OR_RETURN(const auto response, context.Call(&AnalysisStub::Stragglers, request));
    if (response.reports().empty()) RETURN_IF_ERROR(PrintFinding(context, kNoStepsFinding));

    const bool several_runs = response.reports_size() > 1;
    std::vector<const v1::Straggler*> rows;
    for (const v1::StragglerReport& report : response.reports()) {
      RETURN_IF_ERROR(PrintFinding(context, InRun(report.run(), several_runs, report.finding())));
      RETURN_IF_ERROR(PrintFinding(context, report.advice()));
      for (const v1::Straggler& row : report.stragglers()) rows.push_back(&row);
    }
    std::ranges::stable_sort(rows, std::greater(), [](const v1::Straggler* row) {
      return std::pair(!row->before_restart(), row->lost_ns());
    });
    if (!rows.empty()) RETURN_IF_ERROR(PrintBlankLine(context));
    ASSIGN_OR_RETURN(const auto writer, NewWorkerRowWriter(context, selection_.filter, several_runs,
                                                           StragglerColumns()));
    for (const v1::Straggler* row : rows)
      RETURN_IF_ERROR(WriteStraggler(*row, several_runs, *writer));
    return writer->Flush();
  }

 private:
  Selection selection_;
};

}  // namespace

std::unique_ptr<Command> NewStragglersCommand() { return std::make_unique<StragglersCommand>(); }

}  // namespace tracectl
