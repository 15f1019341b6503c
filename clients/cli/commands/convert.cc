#include <unistd.h>

#include "absl/strings/str_cat.h"
#include "clients/cli/commands.h"
#include "clients/cli/log_input.h"
#include "clients/cli/output_file.h"
#include "clients/cli/terminal.h"
#include "util/status_macros.h"
#include "util/text/units.h"

namespace tracectl {
namespace {

// Those of perf.py, the script whose flags and rule files this command takes.
constexpr char kDefaultConvertConfig[] = "perf.yaml";
constexpr char kDefaultConvertOutput[] = "trace.json";

class ConvertCommand : public Command {
 public:
  void DefineFlags(CLI::App& app) override {
    AddList(app, "LOG", input_.logs, "The logs to convert, plain or gzipped");
    app.add_option("--log", flagged_logs_, "The same as LOG")->type_name("FILE");
    app.add_option("--config", input_.rules_file,
                   "The same as --rules (default: ./perf.yaml, else the presets)")
        ->type_name("FILE");
    app.add_option("-o,--output", output_,
                   "Where to write (default: the rules' output, else trace.json)")
        ->type_name("FILE");
    app.add_flag("--verbose", verbose_, "Print every warning, and every line that no rule matches");
    input_.AddTimezoneFlag(app);
  }

  std::string Examples() const override {
    return R"(Examples:
  tracectl convert rank0.log rank1.log --rules perf.yaml
  tracectl convert slurm-1234.out --output job.json.gz
)";
  }

  absl::Status Run(CommandContext& context) override {
    input_.logs.insert(input_.logs.end(), flagged_logs_.begin(), flagged_logs_.end());
    if (input_.logs.empty()) return UsageError("name the logs, as in 'tracectl convert train.log'");
    if (input_.rules_file.empty() && context.options().rules_file.empty() &&
        access(kDefaultConvertConfig, F_OK) == 0) {
      input_.rules_file = kDefaultConvertConfig;
    }
    v1::ConvertRequest request;
    ASSIGN_OR_RETURN(*request.mutable_input(), input_.Prepare(context));
    request.set_verbose(verbose_);

    ProgressLine progress;
    uint64_t events = 0;
    RETURN_IF_ERROR(context.Stream(&LogStub::Convert, request, [&](const v1::ConvertChunk& chunk) {
      for (const std::string& warning : chunk.warnings()) PrintWarning(warning);
      for (const std::string& note : chunk.notes()) PrintNote(note);
      if (chunk.bytes_read() > 0 && output_ != "-") {
        progress.ShowBytes("Converting", chunk.bytes_read(), chunk.bytes_total(), chunk.path());
      }
      events = chunk.events();
      return file_ ? file_->Write(chunk.json()) : CreateOutput(chunk.output());
    }));
    RETURN_IF_ERROR(file_->Commit());
    if (output_ != "-")
      PrintNote(absl::StrCat("Wrote ", CountOf(events, "event"), " to ", output_));
    return absl::OkStatus();
  }

 private:
  absl::Status CreateOutput(const std::string& configured) {
    if (output_.empty()) output_ = configured.empty() ? kDefaultConvertOutput : configured;
    std::vector<std::string> inputs = input_.logs;
    inputs.push_back(input_.rules_file);
    ASSIGN_OR_RETURN(file_, OutputFile::Create(output_, inputs));
    return absl::OkStatus();
  }

  LogInputFlags input_;
  std::vector<std::string> flagged_logs_;
  std::string output_;
  bool verbose_ = false;
  std::unique_ptr<OutputFile> file_;
};

}  // namespace

std::unique_ptr<Command> NewConvertCommand() { return std::make_unique<ConvertCommand>(); }

}  // namespace tracectl
