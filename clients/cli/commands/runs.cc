#include "absl/strings/str_join.h"
#include "clients/cli/commands.h"
#include "clients/cli/findings.h"
#include "present/tables/json_members.h"
#include "util/status_macros.h"
#include "util/text/ranks.h"

namespace tracectl {
namespace {

std::vector<OutputColumn> RunColumns() {
  return {{"run", "Run"},
          {"live", "Live", ColumnType::kBool},
          {"", "Started", ColumnType::kDate},
          {"", "Span", ColumnType::kDuration},
          {"first_ns"},
          {"last_ns"},
          {"relative_clock"},
          {"modified_ns"},
          {"sources", "Files", ColumnType::kCount},
          {"events", "Events", ColumnType::kCount},
          {"", "Ranks", ColumnType::kText, kIfAny},
          {"", "Hosts", ColumnType::kText, kIfAny},
          {"ranks", "", ColumnType::kJson},
          {"hosts", "", ColumnType::kJson}};
}

absl::Status WriteRun(const v1::Run& run, RowWriter& writer) {
  const v1::Extent& extent = run.extent();
  const uint64_t span_ns = static_cast<uint64_t>(extent.last_ns()) - extent.first_ns();
  return writer.Write(
      {run.name(), run.live(),
       Cell::If(run.has_extent() && !run.relative_clock(), extent.first_ns()),
       Cell::If(run.has_extent(), span_ns), Cell::If(run.has_extent(), extent.first_ns()),
       Cell::If(run.has_extent(), extent.last_ns()), run.relative_clock(), run.modified_ns(),
       run.sources(), run.events(), FormatRanks(run.ranks()), absl::StrJoin(run.hosts(), ","),
       JsonArray(run.ranks()), JsonArrayOfStrings(run.hosts())});
}

class RunsCommand : public Command {
 public:
  void DefineFlags(CLI::App& app) override { scope_.DefineFlags(FilterScope::kRuns, app); }

  absl::Status Run(CommandContext& context) override {
    RETURN_IF_ERROR(context.Connect(scope_.files));
    ASSIGN_OR_RETURN(const auto listed, context.RunsOf(scope_.filter));
    if (listed.runs().empty()) RETURN_IF_ERROR(NoteNoMatch(context, "runs", scope_.filter));
    const auto writer = context.NewRowWriter(RunColumns());
    for (const v1::Run& run : listed.runs()) RETURN_IF_ERROR(WriteRun(run, *writer));
    return writer->Flush();
  }

 private:
  Scope scope_;
};

}  // namespace

std::unique_ptr<Command> NewRunsCommand() { return std::make_unique<RunsCommand>(); }

}  // namespace tracectl
