#include <algorithm>

#include "absl/strings/str_cat.h"
#include "clients/cli/commands.h"
#include "clients/cli/input_files.h"
#include "clients/cli/output_file.h"
#include "clients/cli/terminal.h"
#include "util/status_macros.h"
#include "util/text/units.h"

namespace tracectl {
namespace {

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
    ASSIGN_OR_RETURN(const std::vector<std::string> inputs,
                     InputFilesOf(context, scope_.files, output_));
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
  std::string output_;
  Scope scope_;
};

}  // namespace

std::unique_ptr<Command> NewExportCommand() { return std::make_unique<ExportCommand>(); }

}  // namespace tracectl
