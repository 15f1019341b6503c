#include <string>

#include "absl/strings/str_cat.h"
#include "clients/cli/commands.h"
#include "clients/cli/findings.h"
#include "clients/cli/terminal.h"
#include "present/display_text.h"
#include "present/tables/analysis_tables.h"
#include "present/wording/samples.h"
#include "present/wording/stack_text.h"
#include "util/status_macros.h"

namespace tracectl {
namespace {

class StacksCommand : public Command {
 public:
  void DefineFlags(CLI::App& app) override {
    app.add_flag("--all-frames", all_frames_, "Also print the frames of Python and its packages");
    scope_.DefineFlags(FilterScope::kEvents, app);
  }

  std::string Examples() const override {
    return R"(It shows each rank's latest sample, and of a job that was killed, where it had stood. With
--range ..B, it shows those at B.

Examples:
  tracectl stacks
  tracectl stacks train.log
  tracectl stacks ~/runs/gpt --all-frames
  tracectl stacks --run gpt --range=..-10m
)";
  }

  absl::Status Run(CommandContext& context) override {
    RETURN_IF_ERROR(context.ConnectToJudge(scope_.files, scope_.filter));
    RETURN_IF_ERROR(context.TakeStacks(scope_.filter, absl::ZeroDuration()));
    v1::StacksRequest request;
    *request.mutable_filter() = scope_.filter;
    ASSIGN_OR_RETURN(const auto response, context.Call(&AnalysisStub::Stacks, request));
    if (response.reports().empty()) {
      PrintNote(
          "There are no samples. Ask on the machine where the job runs, as its user, or start it "
          "with 'tracectl run -- COMMAND'.");
    }
    if (context.format() != OutputFormat::kTable) return PrintTable(context, StackTable(response));
    std::string text;
    for (const v1::StacksReport& report : response.reports()) {
      const std::string run = response.reports_size() > 1 ? report.run() + ": " : "";
      absl::StrAppend(&text, text.empty() ? "" : "\n", WrapText(run + report.finding()));
      for (const v1::StackGroup& group : report.groups()) text += "\n" + FormatGroup(group);
    }
    return Print(text);
  }

 private:
  std::string FormatGroup(const v1::StackGroup& group) const {
    std::string text = WrapText(DescribeGroup(group));
    const Frames& stack = group.position().stack();
    for (const std::string& frame : all_frames_ ? stack : TellingFrames(stack)) {
      absl::StrAppend(&text, "  ", EscapeControls(frame), "\n");
    }
    return text;
  }

  Scope scope_;
  bool all_frames_ = false;
};

}  // namespace

std::unique_ptr<Command> NewStacksCommand() { return std::make_unique<StacksCommand>(); }

}  // namespace tracectl
