#include <cstdint>
#include <optional>
#include <set>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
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
    text +=
        "The last error in the logs did not end it:\n" + FormatQuote(QuoteOf(report.outlived()));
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

// Files with no events often have a reason for that, such as a recorder that was off.
absl::Status ExplainNoAnswer(CommandContext& context, const v1::Filter& filter) {
  ASSIGN_OR_RETURN(const auto listed, context.SourcesOf(filter));
  if (listed.sources().empty()) return absl::OkStatus();  // ConnectToJudge has said so.
  std::set<std::string> reasons;
  for (const v1::Source& source : listed.sources()) {
    for (const v1::Diagnostic& note : source.diagnostics()) reasons.insert(note.meaning());
  }
  return PrintFindings(
      context, {{absl::StrCat("The files cannot tell, as they gave no events",
                              reasons.empty() ? "" : ": ", absl::StrJoin(reasons, "; "), "."),
                 "Add the job's output, with its standard error."}});
}

class WhyCommand : public Command {
 public:
  void DefineFlags(CLI::App& app) override {
    app.add_flag("--wait", wait_, "Block until a run fails or stalls");
    app.add_option("--patience", patience_ns_,
                   "The shortest silence that can be a stall, as for 'stalls'")
        ->type_name("DURATION")
        ->transform(DurationInNs());
    scope_.DefineFlags(FilterScope::kEvents, app);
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
    RETURN_IF_ERROR(context.ConnectToJudge(scope_.files, scope_.filter,
                                           {.follow = wait_, .allow_nothing = wait_}));
    RETURN_IF_ERROR(
        context.TakeStacks(scope_.filter, wait_ ? absl::ZeroDuration() : kStacksToJudge));
    v1::WhyRequest request;
    *request.mutable_filter() = scope_.filter;
    if (patience_ns_) request.set_patience_ns(*patience_ns_);
    // Among all of a daemon's runs, one that died last week is no news.
    request.set_live_only(wait_ && scope_.files.empty() && scope_.filter.runs().empty());
    request.set_failures_only(wait_);
    ASSIGN_OR_RETURN(v1::WhyResponse response, context.Call(&AnalysisStub::Why, request));
    if (wait_) {
      RETURN_IF_ERROR(AwaitAlarm(context, &AnalysisStub::Why, request, HasFailed,
                                 "the job finished without a failure", &response));
    }
    if (response.reports().empty()) RETURN_IF_ERROR(ExplainNoAnswer(context, scope_.filter));
    if (context.format() != OutputFormat::kTable) return PrintTable(context, WhyTable(response));
    std::string text;
    for (const v1::WhyReport& report : response.reports()) {
      if (wait_ && !HasFailed(report)) continue;
      absl::StrAppend(&text, text.empty() ? "" : "\n", FormatWhy(report, scope_.files.empty()));
    }
    return Print(text);
  }

 private:
  Scope scope_;
  bool wait_ = false;
  std::optional<int64_t> patience_ns_;
};

}  // namespace

std::unique_ptr<Command> NewWhyCommand() { return std::make_unique<WhyCommand>(); }

}  // namespace tracectl
