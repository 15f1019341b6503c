#include <cstdint>
#include <optional>
#include <string>

#include "absl/strings/str_cat.h"
#include "clients/cli/commands.h"
#include "clients/cli/findings.h"
#include "present/tables/kernel_tables.h"
#include "util/status_macros.h"
#include "util/text/units.h"

namespace tracectl {
namespace {

class CollectivesCommand : public Command {
 public:
  void DefineFlags(CLI::App& app) override {
    AddChoice(
        app, "--by", "What makes a row (default: op,group,size)", {"op", "group", "size", "rank"},
        [this](int index) {
          request_.add_keys(
              static_cast<v1::CollectivesRequest::Key>(v1::CollectivesRequest::KEY_OP + index));
        })
        ->delimiter(',')
        ->take_all();
    app.add_option("--limit", limit_, "Only the first N rows (default for a table: 30)")
        ->type_name("N")
        ->transform(WholeNumber(0, UINT32_MAX));
    scope_.DefineFlags(FilterScope::kEvents, app);
  }

  std::string Examples() const override {
    return R"(Calls and times are summed over the ranks. EXPOSED is the time that no other work hid. WAITING is
the time before the last rank arrived, and the bandwidths, as nccl-tests defines them, leave it out.

Examples:
  tracectl collectives traces/
  tracectl collectives traces/ --by op,rank
)";
  }

  absl::Status Run(CommandContext& context) override {
    constexpr int64_t kRowsOfTable = 30;
    const bool table = context.format() == OutputFormat::kTable;
    RETURN_IF_ERROR(context.ConnectToJudge(scope_.files, scope_.filter));
    *request_.mutable_filter() = scope_.filter;
    if (limit_ || table) request_.set_limit(limit_.value_or(kRowsOfTable));
    ASSIGN_OR_RETURN(const auto answer, context.Call(&AnalysisStub::Collectives, request_));
    Finding finding{answer.finding(), answer.advice()};
    if (std::cmp_less(answer.rows_size(), answer.total_rows())) {
      absl::StrAppend(&finding.text, " These are the first ", answer.rows_size(), " of ",
                      CountOf(answer.total_rows(), "row"), ".");
    }
    if (table || answer.rows().empty()) RETURN_IF_ERROR(PrintFindings(context, {finding}));
    return PrintTable(context, CollectiveTable(answer));
  }

 private:
  Scope scope_;
  v1::CollectivesRequest request_;
  std::optional<int64_t> limit_;
};

}  // namespace

std::unique_ptr<Command> NewCollectivesCommand() { return std::make_unique<CollectivesCommand>(); }

}  // namespace tracectl
