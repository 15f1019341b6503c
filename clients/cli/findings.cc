#include "clients/cli/findings.h"

#include <unistd.h>

#include <limits>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "clients/cli/terminal.h"
#include "present/display_text.h"
#include "util/status_macros.h"

namespace tracectl {

std::string WrapText(absl::string_view text, absl::string_view lead) {
  const int width = TerminalWidth(STDOUT_FILENO).value_or(std::numeric_limits<int>::max());
  const int indent = DisplayWidth(lead);
  const std::string escaped = EscapeControls(text);
  std::string lines(lead);
  int column = indent;
  for (const absl::string_view word : absl::StrSplit(escaped, ' ')) {
    if (column > indent && DisplayWidth(word) >= width - column) {
      absl::StrAppend(&lines, "\n", std::string(indent, ' '));
      column = indent;
    }
    absl::StrAppend(&lines, column > indent ? " " : "", word);
    column += (column > indent) + DisplayWidth(word);
  }
  return lines + "\n";
}

absl::Status PrintFinding(const CommandContext& context, absl::string_view finding) {
  if (finding.empty()) return absl::OkStatus();
  if (context.format() == OutputFormat::kTable) return Print(WrapText(finding));
  PrintNote(finding);
  return absl::OkStatus();
}

absl::Status PrintBlankLine(const CommandContext& context) {
  return context.format() == OutputFormat::kTable ? Print("\n") : absl::OkStatus();
}

std::string InRun(absl::string_view run, bool several_runs, absl::string_view finding) {
  return several_runs ? absl::StrCat(run, ": ", finding) : std::string(finding);
}

absl::StatusOr<std::unique_ptr<RowWriter>> NewWorkerRowWriter(CommandContext& context,
                                                              const v1::Filter& filter,
                                                              bool several_runs,
                                                              absl::Span<const OutputColumn> rest) {
  std::vector<OutputColumn> columns = {{"run"},
                                       {"", "RUN", ColumnType::kText, /*optional=*/true},
                                       {"rank", "RANK", ColumnType::kInteger, /*optional=*/true},
                                       {"", "PROCESS", ColumnType::kPath, /*optional=*/true},
                                       {"worker"},
                                       {"host", "HOST", ColumnType::kText, /*optional=*/true}};
  columns.insert(columns.end(), rest.begin(), rest.end());
  if (several_runs) return context.NewRowWriter(std::move(columns));
  return context.NewRowWriter(std::move(columns), filter);
}

std::vector<Cell> WorkerCellsAnd(const v1::Worker& worker, bool several_runs,
                                 absl::Span<const Cell> rest) {
  std::vector<Cell> cells = {worker.run(),     Cell::If(several_runs, worker.run()),
                             RankCell(worker), Cell::If(!worker.has_rank(), worker.name()),
                             worker.name(),    TextCell(worker.host())};
  cells.insert(cells.end(), rest.begin(), rest.end());
  return cells;
}

absl::Status PrintLiveStalls(CommandContext& context) {
  v1::StallsRequest request;
  request.set_live_only(true);
  ASSIGN_OR_RETURN(const auto stalls, context.Call(&AnalysisStub::Stalls, request));
  for (const v1::StallReport& report : stalls.reports()) {
    if (report.stalled().empty()) continue;
    const std::string line =
        absl::StrCat("Run ", report.run(), ": ", report.finding(), " See 'tracectl stalls'.");
    RETURN_IF_ERROR(PrintFinding(context, line));
  }
  return absl::OkStatus();
}

}  // namespace tracectl
