#include <cstdint>
#include <string>

#include "clients/cli/commands.h"
#include "clients/cli/findings.h"
#include "present/tables/kernel_tables.h"
#include "util/status_macros.h"

namespace tracectl {
namespace {

class MemoryCommand : public Command {
 public:
  void DefineFlags(CLI::App& app) override {
    app.add_option("--holders", holders_,
                   "List the N places that held the most at the peak (default: 10)")
        ->type_name("N")
        ->transform(WholeNumber(0, 1000));
    scope_.DefineFlags(FilterScope::kEvents, app);
  }

  std::string Examples() const override {
    return R"(It needs a trace that PyTorch's profiler recorded with profile_memory=True, and names lines if
with_stack=True too. The holders below the table are those of its first row.

Examples:
  tracectl memory trace.json.gz
  tracectl memory traces/ --rank 3 --holders 30
  tracectl memory trace.json.gz --device cpu --range 1s..2s
)";
  }

  absl::Status Run(CommandContext& context) override {
    const bool table = context.format() == OutputFormat::kTable;
    RETURN_IF_ERROR(context.ConnectToJudge(scope_.files, scope_.filter));
    v1::MemoryRequest request;
    *request.mutable_filter() = scope_.filter;
    request.set_holders(holders_);
    ASSIGN_OR_RETURN(const auto memory, context.Call(&AnalysisStub::Memory, request));
    if (table || memory.devices().empty()) {
      RETURN_IF_ERROR(PrintFindings(context, {{memory.finding(), memory.advice()}}));
    }
    RETURN_IF_ERROR(PrintTable(context, MemoryTable(memory), &scope_.filter));
    if (!table || memory.devices().empty()) return absl::OkStatus();
    return PrintTable(context, MemoryHolderTable(memory.devices(0)));
  }

 private:
  Scope scope_;
  int64_t holders_ = 10;
};

}  // namespace

std::unique_ptr<Command> NewMemoryCommand() { return std::make_unique<MemoryCommand>(); }

}  // namespace tracectl
