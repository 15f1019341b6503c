#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "clients/cli/commands.h"
#include "clients/cli/findings.h"
#include "clients/cli/json_members.h"
#include "clients/cli/terminal.h"
#include "present/analysis_text.h"
#include "present/display_text.h"
#include "util/status_macros.h"

namespace tracectl {
namespace {

using v1::StallReport;

std::vector<OutputColumn> StallColumns() {
  return {{"suspect", "SUSPECT", ColumnType::kBool},
          {"step", "STEP", ColumnType::kInteger, /*optional=*/true},
          {"name", "IN", ColumnType::kName},
          {"start_ns", "SINCE", ColumnType::kEventTime},
          {"silent_ns", "SILENT", ColumnType::kDuration},
          {"step_ns", "USUAL STEP", ColumnType::kDuration, /*optional=*/true},
          {"reason", "WHY"},
          {"failures", "", ColumnType::kJson},
          {"nccl", "", ColumnType::kJson},
          {"last_lines", "", ColumnType::kJson}};
}

absl::Status WriteStalled(const v1::StalledWorker& row, bool several_runs, RowWriter& writer) {
  std::vector<std::string> failures;
  for (const v1::Failure& failure : row.failures()) {
    failures.push_back(JsonMembers({{"name"}, {"start_ns"}, {"line"}})
                           .Object({failure.name(), failure.spot().start_ns(), failure.line()}));
  }
  std::vector<std::string> nccl;
  for (const v1::NcclStatus& status : row.nccl()) {
    nccl.push_back(JsonMembers({{"group"}, {"last_enqueued"}, {"last_completed"}})
                       .Object({status.group(), status.last_enqueued(), status.last_completed()}));
  }
  return writer.Write(WorkerCellsAnd(
      row.worker(), several_runs,
      {row.suspect(), Cell::If(row.has_step(), row.step()), row.phase(), row.spot().start_ns(),
       Cell::If(row.silent_ns() > 0, row.silent_ns()), Cell::If(row.step_ns() > 0, row.step_ns()),
       row.reason(), JsonArray(failures), JsonArray(nccl), JsonArrayOfStrings(row.last_lines())}));
}

// Of the first few suspects or, if there are none, of the first worker.
std::string LastWords(const StallReport& report) {
  constexpr int kMostWorkers = 3;
  std::string text;
  for (int i = 0; i < std::min(report.stalled_size(), kMostWorkers); ++i) {
    const v1::StalledWorker& row = report.stalled(i);
    if ((i > 0 && !row.suspect()) || row.last_lines().empty()) continue;
    absl::StrAppend(&text, "\nLast lines of ", EscapeControls(row.worker().name()), ":\n");
    for (const std::string& line : LinesToShow(row)) {
      absl::StrAppend(&text, "  ", EscapeControls(line), "\n");
    }
  }
  return text;
}

bool HasStall(const v1::StallsResponse& response) {
  return std::ranges::any_of(response.reports(),
                             [](const StallReport& report) { return !report.stalled().empty(); });
}

class StallsCommand : public Command {
 public:
  void DefineFlags(CLI::App& app) override {
    app.add_flag("--wait", wait_,
                 "Block until a run stalls or fails, then print only the suspects");
    app.add_option("--patience", patience_ns_,
                   "The shortest silence that can be a stall, however quick the steps\n"
                   "(10s; 5m if only whole steps are logged)")
        ->type_name("DURATION")
        ->transform(DurationInNs());
    selection_.DefineFlags(FilterScope::kEvents, app);
  }

  std::string Examples() const override {
    return R"(A run is stalled once its logs are silent for five steps, and for twice its longest unexplained
pause. With --range ..B, the answer is the one that held at B. --wait exits with 0 for a stall, and
with 1 if the files or the --run that it was given finish without one.

Examples:
  tracectl stalls logs/ --rules perf.yaml
  tracectl stalls --run gpt --wait > stall.txt && mail -s 'gpt is stuck' oncall < stall.txt
)";
  }

  absl::Status Run(CommandContext& context) override {
    RETURN_IF_ERROR(context.Connect(selection_.files, {.follow = wait_, .allow_nothing = wait_}));
    v1::StallsRequest request;
    *request.mutable_filter() = selection_.filter;
    if (patience_ns_) request.set_patience_ns(*patience_ns_);
    // Among all of a daemon's runs, one that died last week is no news.
    request.set_live_only(wait_ && selection_.files.empty() && selection_.filter.runs().empty());
    ASSIGN_OR_RETURN(v1::StallsResponse response, context.Call(&AnalysisStub::Stalls, request));
    if (wait_) RETURN_IF_ERROR(AwaitStall(context, request, &response));
    return Show(context, response);
  }

 private:
  // Asks until two answers in a row have a stall, so that the ranks that time out a moment after
  // the first are heard too.
  static absl::Status AwaitStall(CommandContext& context, const v1::StallsRequest& request,
                                 v1::StallsResponse* response) {
    constexpr absl::Duration kInterval = absl::Milliseconds(500);
    for (bool stalled_before = false; !stalled_before || !HasStall(*response);) {
      const auto finished = [](auto& report) {
        return report.state() == StallReport::STATE_FINISHED;
      };
      if (!request.live_only() && !response->reports().empty() &&
          std::ranges::all_of(response->reports(), finished)) {
        return absl::AbortedError("the job finished without a stall");
      }
      stalled_before = HasStall(*response);
      absl::SleepFor(kInterval);
      auto next = context.Call(&AnalysisStub::Stalls, request);
      // A daemon that restarts must not end the watch.
      const bool away = absl::IsUnavailable(next.status()) && !context.connection().is_private();
      if (!away) RETURN_IF_ERROR(next.status());
      *response = std::move(next).value_or(v1::StallsResponse());
    }
    return absl::OkStatus();
  }

  absl::Status Show(CommandContext& context, const v1::StallsResponse& response) const {
    if (response.reports().empty()) RETURN_IF_ERROR(PrintFinding(context, kNoLogsFinding));
    const bool several_runs = response.reports_size() > 1 || (wait_ && selection_.files.empty());
    for (const StallReport& report : response.reports()) {
      if (wait_ && report.stalled().empty()) continue;
      RETURN_IF_ERROR(PrintFinding(context, InRun(report.run(), several_runs, report.finding())));
      RETURN_IF_ERROR(PrintFinding(context, report.advice()));
    }
    if (HasStall(response)) RETURN_IF_ERROR(PrintBlankLine(context));
    ASSIGN_OR_RETURN(const auto writer,
                     NewWorkerRowWriter(context, selection_.filter, several_runs, StallColumns()));
    std::string last_words;
    for (const StallReport& report : response.reports()) {
      for (const v1::StalledWorker& row : report.stalled()) {
        if (wait_ && report.stalled(0).suspect() && !row.suspect()) break;
        RETURN_IF_ERROR(WriteStalled(row, several_runs, *writer));
      }
      last_words += LastWords(report);
    }
    RETURN_IF_ERROR(writer->Flush());
    return context.format() == OutputFormat::kTable ? Print(last_words) : absl::OkStatus();
  }

  Selection selection_;
  bool wait_ = false;
  std::optional<int64_t> patience_ns_;
};

}  // namespace

std::unique_ptr<Command> NewStallsCommand() { return std::make_unique<StallsCommand>(); }

}  // namespace tracectl
