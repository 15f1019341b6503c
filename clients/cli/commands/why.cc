#include <string>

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

// Some errors go on for pages, but say what matters early.
std::string FormatQuote(const Quote& quote) {
  constexpr int kMostColumns = 400;
  return absl::StrCat("  ", FitToWidth(EscapeControls(quote.text), kMostColumns),
                      quote.place.empty() ? "" : "    ", EscapeControls(quote.place), "\n");
}

std::string FormatWhy(const v1::WhyReport& report, bool with_run) {
  std::string text = with_run ? WrapText(absl::StrCat("Run ", report.run(), ":")) : "";
  if (!HasFailed(report)) text += WrapText(report.finding());
  if (report.has_outlived()) {
    absl::StrAppend(&text, kOutlivedHeading, "\n", FormatQuote(QuoteOf(report.outlived())));
  }
  for (const v1::Diagnosis& diagnosis : report.diagnoses()) {
    const bool is_root = &diagnosis == &report.diagnoses(0) && diagnosis.failure();
    absl::StrAppend(&text, is_root ? "" : "\n",
                    WrapText(diagnosis.finding(), is_root || !HasFailed(report) ? "" : "Also: "));
    for (const Quote& quote : QuotesOf(diagnosis)) text += FormatQuote(quote);
    if (&diagnosis == &report.diagnoses(0) && !diagnosis.advice().empty()) {
      text += WrapText(diagnosis.advice());
    }
  }
  return text;
}

absl::Status ExplainNoAnswer(CommandContext& context, const v1::Filter& filter) {
  ASSIGN_OR_RETURN(const auto listed, context.SourcesOf(filter));
  if (listed.sources().empty()) return absl::OkStatus();  // ConnectToJudge has said so.
  return PrintFindings(context, {FindingOfNoEvents(listed)});
}

class WhyCommand : public Command {
 public:
  void DefineFlags(CLI::App& app) override {
    scope_.DefineFlags("Block until a run fails or stalls", app);
  }

  std::string Examples() const override {
    return R"(It judges the last attempt of each run, and exits with 0 whenever it could answer. --wait exits
with 1 instead if the files or the --run that it was given finish well.

Examples:
  tracectl why
  tracectl why slurm-1234.out
  tracectl why logs/ kern.log --format jsonl
  tracectl why --run gpt --wait > why.txt && mail -s 'gpt is down' oncall < why.txt
)";
  }

  absl::Status Run(CommandContext& context) override {
    RETURN_IF_ERROR(scope_.Connect(context));
    RETURN_IF_ERROR(
        context.TakeStacks(scope_.filter, scope_.wait ? absl::ZeroDuration() : kStacksToJudge));
    auto request = scope_.NewRequest<v1::WhyRequest>();
    request.set_failures_only(scope_.wait);
    ASSIGN_OR_RETURN(v1::WhyResponse response, context.Call(&AnalysisStub::Why, request));
    if (scope_.wait) {
      RETURN_IF_ERROR(AwaitAlarm(context, &AnalysisStub::Why, request, HasFailed,
                                 "the job finished without a failure", &response));
    }
    if (response.reports().empty()) RETURN_IF_ERROR(ExplainNoAnswer(context, scope_.filter));
    if (context.format() != OutputFormat::kTable) return PrintTable(context, WhyTable(response));
    std::string text;
    for (const v1::WhyReport& report : response.reports()) {
      if (scope_.wait && !HasFailed(report)) continue;
      absl::StrAppend(&text, text.empty() ? "" : "\n", FormatWhy(report, scope_.files.empty()));
    }
    return Print(text);
  }

 private:
  AlarmScope scope_;
};

}  // namespace

std::unique_ptr<Command> NewWhyCommand() { return std::make_unique<WhyCommand>(); }

}  // namespace tracectl
