#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "clients/cli/commands.h"
#include "clients/cli/output_file.h"
#include "clients/cli/terminal.h"
#include "clients/common/file_arguments.h"
#include "util/status_macros.h"
#include "util/text/units.h"

namespace tracectl {
namespace {

// Whether `path` is a rotation of the log `log`, as train.log.1.gz is of train.log.
bool IsRotationOf(absl::string_view path, absl::string_view log) {
  return absl::ConsumePrefix(&path, log) &&
         (absl::ConsumePrefix(&path, ".") || absl::ConsumePrefix(&path, "-")) && !path.empty() &&
         (absl::ascii_isdigit(path.front()) || path == "gz");
}

class ExportCommand : public Command {
 public:
  void DefineFlags(CLI::App& app) override {
    app.add_option("-o,--output", output_,
                   "Where to write: gzipped if it ends in .gz; - is standard output")
        ->type_name("FILE")
        ->required();
    scope_.DefineFlags(FilterScope::kEvents, app);
  }

  std::string Examples() const override {
    return R"(Examples:
  tracectl export --run gpt --rank 0-3 --range -30s.. --output last.json.gz
  tracectl export logs/ traces/ --output merged.json
)";
  }

  absl::Status Run(CommandContext& context) override {
    RETURN_IF_ERROR(context.Connect(scope_.files));
    ASSIGN_OR_RETURN(const std::vector<std::string> inputs, Inputs(context));
    ASSIGN_OR_RETURN(const auto file, OutputFile::Create(output_, inputs));

    v1::ExportRequest request;
    *request.mutable_filter() = scope_.filter;
    ProgressLine progress;
    uint64_t events = 0;
    RETURN_IF_ERROR(context.Stream(&TraceStub::Export, request, [&](const v1::ExportChunk& chunk) {
      events = std::max(events, chunk.events());
      if (output_ != "-") progress.Show(absl::StrCat("Writing: ", CountOf(events, "event")));
      return file->Write(chunk.json());
    }));
    RETURN_IF_ERROR(file->Commit());
    if (output_ != "-")
      PrintNote(absl::StrCat("Wrote ", CountOf(events, "event"), " to ", output_));
    return absl::OkStatus();
  }

 private:
  // Every file that the daemon reads. It skips an earlier export, which may thus be replaced.
  absl::StatusOr<std::vector<std::string>> Inputs(CommandContext& context) const {
    ASSIGN_OR_RETURN(const auto listed,
                     context.Call(&TraceStub::ListSources, v1::ListSourcesRequest()));
    const std::string output = PathForDaemon(output_).value_or("");
    std::vector<std::string> inputs = scope_.files;
    inputs.push_back(context.options().rules_file);
    for (const v1::Source& source : listed.sources()) {
      if (source.state() != v1::Source::STATE_SKIPPED) inputs.push_back(source.path());
      if (source.format() == v1::Source::FORMAT_LOG && IsRotationOf(output, source.path())) {
        inputs.push_back(output);
      }
    }
    return inputs;
  }

  std::string output_;
  Scope scope_;
};

}  // namespace

std::unique_ptr<Command> NewExportCommand() { return std::make_unique<ExportCommand>(); }

}  // namespace tracectl
