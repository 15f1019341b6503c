#include <algorithm>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "clients/cli/alarm.h"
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

std::string LastWords(const StallReport& report) {
  std::string text;
  for (const v1::StalledWorker* row : WorkersToQuote(report)) {
    absl::StrAppend(&text, "\n", EscapeControls(LinesHeading(*row)), ":\n");
    for (const std::string& line : LinesToShow(*row)) {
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
    scope_.DefineFlags("Block until a run stalls or fails; print the suspects", app);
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
    RETURN_IF_ERROR(scope_.Connect(context));
    const auto request = scope_.NewRequest<v1::StallsRequest>();
    ASSIGN_OR_RETURN(v1::StallsResponse response, context.Call(&AnalysisStub::Stalls, request));
    if (scope_.wait) {
      RETURN_IF_ERROR(AwaitAlarm(context, &AnalysisStub::Stalls, request, HasStall,
                                 "the job finished without a stall", &response));
      KeepSuspects(&response);
    }
    return Show(context, response);
  }

 private:
  absl::Status Show(CommandContext& context, const v1::StallsResponse& response) const {
    std::vector<Finding> findings = FindingsOf(response);
    if (scope_.wait)
      std::erase_if(findings, [](const Finding& finding) { return !finding.alarming; });
    // Whoever is paged must learn which of the daemon's runs it is, even if there is just one.
    const bool several_runs = response.reports_size() > 1;
    if (scope_.wait && scope_.files.empty() && !several_runs)
      findings[0].text.insert(0, response.reports(0).run() + ": ");
    RETURN_IF_ERROR(PrintFindings(context, findings));
    RETURN_IF_ERROR(
        PrintTable(context, StallTable(response), several_runs ? nullptr : &scope_.filter));
    std::string last_words;
    for (const StallReport& report : response.reports()) last_words += LastWords(report);
    return context.format() == OutputFormat::kTable ? Print(last_words) : absl::OkStatus();
  }

  AlarmScope scope_;
};

}  // namespace

std::unique_ptr<Command> NewStallsCommand() { return std::make_unique<StallsCommand>(); }

}  // namespace tracectl
