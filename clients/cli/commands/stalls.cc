#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "clients/cli/commands.h"
#include "clients/cli/findings.h"
#include "clients/cli/terminal.h"
#include "present/analysis_text.h"
#include "present/display_text.h"
#include "present/tables/analysis_tables.h"
#include "util/status_macros.h"

namespace tracectl {
namespace {

using v1::StallReport;

// Of the first few suspects or, if there are none, of the first worker.
std::string LastWords(const StallReport& report) {
  constexpr int kMostWorkers = 3;
  std::string text;
  for (int i = 0; i < std::min(report.stalled_size(), kMostWorkers); ++i) {
    const v1::StalledWorker& row = report.stalled(i);
    if ((i > 0 && !row.suspect()) || row.last_lines().empty()) continue;
    absl::StrAppend(&text, "\n", EscapeControls(LinesHeading(row)), ":\n");
    for (const std::string& line : LinesToShow(row)) {
      absl::StrAppend(&text, "  ", EscapeControls(line), "\n");
    }
  }
  return text;
}

bool HasStall(const StallReport& report) { return !report.stalled().empty(); }

// A run with no suspect keeps all its workers.
void KeepSuspects(v1::StallsResponse* response) {
  for (StallReport& report : *response->mutable_reports()) {
    auto& stalled = *report.mutable_stalled();
    if (stalled.empty() || !stalled[0].suspect()) continue;
    stalled.erase(std::ranges::find(stalled, false, &v1::StalledWorker::suspect), stalled.end());
  }
}

class StallsCommand : public Command {
 public:
  void DefineFlags(CLI::App& app) override {
    app.add_flag("--wait", wait_,
                 "Block until a run stalls or fails, then print only the suspects");
    app.add_option("--patience", patience_ns_,
                   "The shortest silence that can be a stall, however quick the steps\n"
                   "(default: 10s, or 5m if only whole steps are logged)")
        ->type_name("DURATION")
        ->transform(DurationInNs());
    scope_.DefineFlags(FilterScope::kEvents, app);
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
    RETURN_IF_ERROR(context.ConnectToJudge(scope_.files, scope_.filter,
                                           {.follow = wait_, .allow_nothing = wait_}));
    v1::StallsRequest request;
    *request.mutable_filter() = scope_.filter;
    if (patience_ns_) request.set_patience_ns(*patience_ns_);
    // Among all of a daemon's runs, one that died last week is no news.
    request.set_live_only(wait_ && scope_.files.empty() && scope_.filter.runs().empty());
    ASSIGN_OR_RETURN(v1::StallsResponse response, context.Call(&AnalysisStub::Stalls, request));
    if (wait_) {
      RETURN_IF_ERROR(AwaitAlarm(context, &AnalysisStub::Stalls, request, HasStall,
                                 "the job finished without a stall", &response));
      KeepSuspects(&response);
    }
    return Show(context, response);
  }

 private:
  absl::Status Show(CommandContext& context, const v1::StallsResponse& response) const {
    std::vector<Finding> findings = FindingsOf(response);
    if (wait_) std::erase_if(findings, [](const Finding& finding) { return !finding.alarming; });
    // Whoever is paged must learn which of the daemon's runs it is, even if there is just one.
    const bool several_runs = response.reports_size() > 1;
    if (wait_ && scope_.files.empty() && !several_runs)
      findings[0].text.insert(0, response.reports(0).run() + ": ");
    RETURN_IF_ERROR(PrintFindings(context, findings));
    RETURN_IF_ERROR(
        PrintTable(context, StallTable(response), several_runs ? nullptr : &scope_.filter));
    std::string last_words;
    for (const StallReport& report : response.reports()) last_words += LastWords(report);
    return context.format() == OutputFormat::kTable ? Print(last_words) : absl::OkStatus();
  }

  Scope scope_;
  bool wait_ = false;
  std::optional<int64_t> patience_ns_;
};

}  // namespace

std::unique_ptr<Command> NewStallsCommand() { return std::make_unique<StallsCommand>(); }

}  // namespace tracectl
