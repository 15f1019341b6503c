#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "clients/cli/commands.h"
#include "clients/cli/input_files.h"
#include "clients/cli/output_file.h"
#include "clients/cli/terminal.h"
#include "tracectl/v1/report_service.grpc.pb.h"
#include "util/status_macros.h"
#include "util/text/units.h"

namespace tracectl {
namespace {

class ReportCommand : public Command {
 public:
  void DefineFlags(CLI::App& app) override {
    app.add_option("-o,--output", output_,
                   "Where to write: Markdown if it ends in .md or is -, and else HTML")
        ->type_name("FILE")
        ->required();
    scope_.DefineFlags(FilterScope::kEvents, app);
  }

  std::string Examples() const override {
    return R"(The file holds the verdict, charts of step time and loss, a picture of the timeline and the main
tables. It refers to no other file, and tokens and passwords in it are masked. Without files or
--run, it is about the daemon's newest run.

Examples:
  tracectl report slurm-1234.out traces/ --output report.html
  tracectl report --run gpt --range=-1h.. --output ticket.md
)";
  }

  absl::Status Run(CommandContext& context) override {
    RETURN_IF_ERROR(context.ConnectToJudge(scope_.files, scope_.filter));
    ASSIGN_OR_RETURN(const std::vector<std::string> inputs,
                     InputFilesOf(context, scope_.files, output_));
    ASSIGN_OR_RETURN(const auto file, OutputFile::Create(output_, inputs));
    RETURN_IF_ERROR(context.TakeStacks(scope_.filter, kStacksToJudge));

    v1::ReportRequest request;
    *request.mutable_filter() = scope_.filter;
    request.set_markdown(output_ == "-" ||
                         absl::EndsWithIgnoreCase(absl::StripSuffix(output_, ".gz"), ".md"));
    ASSIGN_OR_RETURN(const auto report, context.Call(&v1::ReportService::Stub::Report, request));
    RETURN_IF_ERROR(file->Write(report.text()));
    RETURN_IF_ERROR(file->Commit());
    if (output_ != "-") {
      PrintNote(absl::StrCat("Wrote ", FormatBytes(report.text().size()), " to ", output_));
    }
    return absl::OkStatus();
  }

 private:
  std::string output_;
  Scope scope_;
};

}  // namespace

std::unique_ptr<Command> NewReportCommand() { return std::make_unique<ReportCommand>(); }

}  // namespace tracectl
