#include "clients/cli/findings.h"

#include <unistd.h>

#include <limits>
#include <set>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "clients/cli/terminal.h"
#include "present/display_text.h"
#include "util/status_macros.h"
#include "util/text/ranks.h"
#include "util/text/units.h"

namespace tracectl {
namespace {

// What the runs have that `filter` may have missed.
std::string AdviceOnFilter(const v1::Filter& filter, const v1::ListRunsResponse& runs) {
  std::string advice;
  if (!filter.names().empty() && !absl::StrContains(filter.names(0), '*')) {
    absl::StrAppend(&advice, " --name takes a whole name; for a part, write '*", filter.names(0),
                    "*'.");
  }
  if (!filter.ranks().empty()) {
    std::set<int32_t> ranks;
    for (const v1::Run& run : runs.runs()) ranks.insert(run.ranks().begin(), run.ranks().end());
    const std::string known = FormatRanks(std::vector(ranks.begin(), ranks.end()));
    advice += ranks.empty() ? " The files name no ranks." : " The ranks are " + known + ".";
  }
  if (filter.has_range()) {
    const uint64_t span_ns =
        static_cast<uint64_t>(runs.extent().last_ns()) - runs.extent().first_ns();
    absl::StrAppend(&advice, " The events span ", FormatDuration(span_ns), ".");
  }
  if (!advice.empty()) return advice;
  return " With no filters, 'tracectl tracks' lists the tracks, and 'tracectl stats' the names.";
}

}  // namespace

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

absl::Status PrintFindings(const CommandContext& context, absl::Span<const Finding> findings) {
  for (const Finding& finding : findings) {
    for (const std::string& text : {finding.text, finding.advice}) {
      if (text.empty()) continue;
      if (context.format() == OutputFormat::kTable) {
        RETURN_IF_ERROR(Print(WrapText(text)));
      } else {
        PrintNote(text);
      }
    }
  }
  return absl::OkStatus();
}

absl::Status PrintTable(CommandContext& context, const OutputTable& table,
                        const v1::Filter* filter) {
  ASSIGN_OR_RETURN(const auto writer, filter != nullptr
                                          ? context.NewRowWriter(table.columns, *filter)
                                          : context.NewRowWriter(table.columns));
  bool needs_blank_line = context.format() == OutputFormat::kTable;
  absl::Status status;
  table.for_each_row([&](const OutputRow& row) {
    if (std::exchange(needs_blank_line, false)) status = Print("\n");
    if (status.ok()) status = writer->Write(row.cells);
  });
  return status.ok() ? writer->Flush() : status;
}

absl::Status NoteNoMatch(CommandContext& context, absl::string_view things,
                         const v1::Filter& filter) {
  if (context.format() != OutputFormat::kTable) return absl::OkStatus();
  ASSIGN_OR_RETURN(const v1::ListRunsResponse runs, context.RunsOf(filter));
  PrintNote(runs.runs().empty()
                ? std::string(kNoRunsNote)
                : absl::StrCat("No ", things, " match.", AdviceOnFilter(filter, runs)));
  return absl::OkStatus();
}

absl::Status PrintLiveFailures(CommandContext& context) {
  v1::WhyRequest request;
  request.set_live_only(true);
  request.set_failures_only(true);
  ASSIGN_OR_RETURN(const auto response, context.Call(&AnalysisStub::Why, request));
  for (const v1::WhyReport& report : response.reports()) {
    if (!HasFailed(report)) continue;
    const std::string line =
        absl::StrCat("Run ", report.run(), ": ", report.finding(), " See 'tracectl why'.");
    RETURN_IF_ERROR(PrintFindings(context, {{line}}));
  }
  return absl::OkStatus();
}

}  // namespace tracectl
