#include <climits>
#include <cstdint>
#include <optional>
#include <string>

#include "clients/cli/commands.h"
#include "clients/cli/findings.h"
#include "present/tables/analysis_tables.h"
#include "present/tables/kernel_tables.h"
#include "util/status_macros.h"

namespace tracectl {
namespace {

class BreakdownCommand : public Command {
 public:
  void DefineFlags(CLI::App& app) override {
    AddChoice(app, "--by",
              "One row per GPU (the default), per GPU and profiler step, or per cause of idling",
              {"gpu", "step", "cause"}, [this](int index) {
                request_.set_by_step(index == 1);
                by_cause_ = index == 2;
              });
    app.add_option("--gaps", gaps_,
                   "List the N longest idle gaps: 5 below a table, and for scripts\n"
                   "instead of the GPUs")
        ->type_name("N")
        ->transform(WholeNumber(0, 1000));
    scope_.DefineFlags(FilterScope::kEvents, app);
  }

  std::string Examples() const override {
    return R"(SPAN runs from a GPU's first piece of work to its last. COMM is the kernels that communicate, COMPUTE
all others, OVERLAP both at once, and MEMORY copies and memsets.

Examples:
  tracectl breakdown traces/
  tracectl breakdown trace.json.gz --by cause
  tracectl breakdown trace.json.gz --by step --gaps 20
)";
  }

  absl::Status Run(CommandContext& context) override {
    constexpr int64_t kGapsBelowTable = 5;
    const int parts = by_cause_ ? INT_MAX : 2;
    const bool table = context.format() == OutputFormat::kTable;
    RETURN_IF_ERROR(context.ConnectToJudge(scope_.files, scope_.filter));
    *request_.mutable_filter() = scope_.filter;
    request_.set_idle_gaps(gaps_.value_or(table ? kGapsBelowTable : 0));
    ASSIGN_OR_RETURN(const auto breakdown, context.Call(&AnalysisStub::Breakdown, request_));
    if (table || breakdown.rows().empty()) {
      RETURN_IF_ERROR(PrintFindings(context, {{breakdown.finding(), breakdown.advice()}}));
    }
    const OutputTable causes = IdleCauseTable(breakdown, table ? parts : 0);
    if (by_cause_) return PrintTable(context, causes);
    if (table || request_.idle_gaps() == 0)
      RETURN_IF_ERROR(PrintTable(context, BreakdownTable(breakdown)));
    if (table) RETURN_IF_ERROR(PrintTable(context, causes));
    if (breakdown.idle_gaps().empty()) return absl::OkStatus();
    return PrintTable(context, IdleGapTable(breakdown), &scope_.filter);
  }

 private:
  Scope scope_;
  v1::BreakdownRequest request_;
  std::optional<int64_t> gaps_;
  bool by_cause_ = false;
};

}  // namespace

std::unique_ptr<Command> NewBreakdownCommand() { return std::make_unique<BreakdownCommand>(); }

}  // namespace tracectl
