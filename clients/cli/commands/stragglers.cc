#include <string>

#include "clients/cli/commands.h"
#include "clients/cli/findings.h"
#include "present/analysis_text.h"
#include "present/tables/analysis_tables.h"
#include "util/status_macros.h"

namespace tracectl {
namespace {

class StragglersCommand : public Command {
 public:
  void DefineFlags(CLI::App& app) override { scope_.DefineFlags(FilterScope::kEvents, app); }

  std::string Examples() const override {
    return R"(It compares the same phase of the same step across the ranks' logs, and matches the collectives
in their traces. It uses only durations, so clocks need not agree. A healthy job gives no rows.

Examples:
  tracectl stragglers --run gpt --range=-10m..
  tracectl stragglers logs/ --rules perf.yaml
  tracectl stragglers traces/
)";
  }

  absl::Status Run(CommandContext& context) override {
    RETURN_IF_ERROR(context.ConnectToJudge(scope_.files, scope_.filter));
    RETURN_IF_ERROR(context.TakeStacks(scope_.filter, kStacksToJudge));
    v1::StragglersRequest request;
    *request.mutable_filter() = scope_.filter;
    ASSIGN_OR_RETURN(const auto response, context.Call(&AnalysisStub::Stragglers, request));
    RETURN_IF_ERROR(PrintFindings(context, FindingsOf(response)));
    // Several runs have no first event in common.
    return PrintTable(context, StragglerTable(response),
                      response.reports_size() > 1 ? nullptr : &scope_.filter);
  }

 private:
  Scope scope_;
};

}  // namespace

std::unique_ptr<Command> NewStragglersCommand() { return std::make_unique<StragglersCommand>(); }

}  // namespace tracectl
