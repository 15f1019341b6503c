#include "absl/strings/str_cat.h"
#include "clients/cli/commands.h"
#include "clients/cli/findings.h"
#include "clients/cli/terminal.h"
#include "present/display_text.h"
#include "present/tables/source_table.h"
#include "util/status_macros.h"

namespace tracectl {
namespace {

class SourcesCommand : public Command {
 public:
  void DefineFlags(CLI::App& app) override { scope_.DefineFlags(FilterScope::kSources, app); }

  absl::Status Run(CommandContext& context) override {
    const bool table = context.format() == OutputFormat::kTable;
    RETURN_IF_ERROR(context.Connect(scope_.files, {.allow_nothing = true, .warn = false}));
    v1::ListSourcesRequest request;
    *request.mutable_filter() = scope_.filter;
    ASSIGN_OR_RETURN(const auto listed, context.Call(&TraceStub::ListSources, request));
    if (listed.sources().empty()) RETURN_IF_ERROR(NoteNoMatch(context, "files", scope_.filter));

    const OutputTable sources = SourceTable(listed);
    const auto writer = context.NewRowWriter(sources.columns);
    absl::Status status;
    std::string remarks;
    sources.for_each_row([&](const OutputRow& row) {
      status.Update(writer->Write(row.cells));
      if (!table || row.remarks.empty()) return;
      const absl::string_view path = std::get<absl::string_view>(row.cells[0].value);
      absl::StrAppend(&remarks, "\n", EscapeControls(path), "\n");
      for (const Remark& remark : row.remarks)
        absl::StrAppend(&remarks, "  ", EscapeControls(remark.text), "\n");
    });
    RETURN_IF_ERROR(status);
    RETURN_IF_ERROR(writer->Flush());
    return Print(remarks);
  }

 private:
  Scope scope_;
};

}  // namespace

std::unique_ptr<Command> NewSourcesCommand() { return std::make_unique<SourcesCommand>(); }

}  // namespace tracectl
