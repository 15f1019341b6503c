#include "absl/strings/str_cat.h"
#include "clients/cli/commands.h"
#include "clients/cli/json_members.h"
#include "clients/cli/terminal.h"
#include "clients/cli/words.h"
#include "clients/common/file_arguments.h"
#include "present/display_text.h"
#include "util/status_macros.h"
#include "util/text/ranks.h"

namespace tracectl {
namespace {

std::vector<OutputColumn> SourceColumns() {
  return {{"path", "PATH", ColumnType::kPath},
          {"run", "RUN"},
          {"format"},
          {"reader", "READER", ColumnType::kText, /*optional=*/true},
          {"state"},
          {"", "STATE", ColumnType::kWord},
          {"clock"},
          {"first_ns"},
          {"last_ns"},
          {"bytes_read"},
          {"bytes_total", "SIZE", ColumnType::kBytes},
          {"", "EVENTS", ColumnType::kCount},
          {"slices"},
          {"instants"},
          {"counter_samples"},
          {"flows"},
          {"", "RANKS", ColumnType::kText, /*optional=*/true},
          {"ranks", "", ColumnType::kJson},
          {"hosts", "", ColumnType::kJson},
          {"diagnostics", "", ColumnType::kJson},
          {"message"}};
}

std::string DiagnosticsAsJson(const v1::Source& source) {
  const JsonMembers members(
      {{"name"}, {"severity"}, {"meaning"}, {"count"}, {"first_byte"}, {"first_line"}});
  std::vector<std::string> objects;
  for (const v1::Diagnostic& found : source.diagnostics()) {
    objects.push_back(
        members.Object({found.name(), WordFor(found.severity()), found.meaning(), found.count(),
                        found.first_byte(), Cell::If(found.first_line() > 0, found.first_line())}));
  }
  return JsonArray(objects);
}

std::string StateWithProgress(const v1::Source& source) {
  std::string state(WordFor(source.state()));
  if (source.state() != v1::Source::STATE_LOADING || source.bytes_total() == 0) return state;
  return absl::StrCat(state, " ", source.bytes_read() * 100 / source.bytes_total(), "%");
}

absl::Status WriteSource(const v1::Source& source, RowWriter& writer) {
  return writer.Write({source.path(),
                       source.run(),
                       WordFor(source.format()),
                       source.reader(),
                       WordFor(source.state()),
                       StateWithProgress(source),
                       WordFor(source.clock()),
                       Cell::If(source.has_extent(), source.extent().first_ns()),
                       Cell::If(source.has_extent(), source.extent().last_ns()),
                       source.bytes_read(),
                       source.bytes_total(),
                       source.slices() + source.instants() + source.counter_samples(),
                       source.slices(),
                       source.instants(),
                       source.counter_samples(),
                       source.flows(),
                       FormatRanks(source.ranks()),
                       JsonArray(source.ranks()),
                       JsonArrayOfStrings(source.hosts()),
                       DiagnosticsAsJson(source),
                       source.message()});
}

// What is too long for the table, to follow it. Empty if there is nothing to say.
std::string RemarksOn(const v1::Source& source) {
  std::string remarks;
  const auto add = [&](absl::string_view kind, absl::string_view remark) {
    absl::StrAppend(&remarks, "  ", kind, ": ", EscapeControls(remark), "\n");
  };
  if (!source.message().empty()) add(WordFor(source.state()), source.message());
  if (source.clock() == v1::Source::CLOCK_ESTIMATED) add("note", "some times are estimated");
  if (source.clock() == v1::Source::CLOCK_RELATIVE) {
    add("note", "its clock is relative, so it does not line up with other files");
  }
  for (const v1::Diagnostic& diagnostic : source.diagnostics()) {
    add(WordFor(diagnostic.severity()), DescribeDiagnostic(diagnostic));
  }
  return remarks.empty() ? "" : absl::StrCat("\n", EscapeControls(source.path()), "\n", remarks);
}

class SourcesCommand : public Command {
 public:
  void DefineFlags(CLI::App& app) override { selection_.DefineFlags(FilterScope::kSources, app); }

  absl::Status Run(CommandContext& context) override {
    const bool table = context.format() == OutputFormat::kTable;
    RETURN_IF_ERROR(context.Connect(selection_.files, {.allow_nothing = true, .warn = false}));
    v1::ListSourcesRequest request;
    *request.mutable_filter() = selection_.filter;
    ASSIGN_OR_RETURN(const auto listed, context.Call(&TraceStub::ListSources, request));
    if (table && listed.sources().empty()) PrintNote("No files match.");

    const auto writer = context.NewRowWriter(SourceColumns());
    std::string remarks;
    for (const v1::Source& source : listed.sources()) {
      RETURN_IF_ERROR(WriteSource(source, *writer));
      if (table) remarks += RemarksOn(source);
    }
    RETURN_IF_ERROR(writer->Flush());
    return Print(remarks);
  }

 private:
  Selection selection_;
};

}  // namespace

std::unique_ptr<Command> NewSourcesCommand() { return std::make_unique<SourcesCommand>(); }

}  // namespace tracectl
