#include <unistd.h>

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "clients/cli/commands.h"
#include "clients/cli/findings.h"
#include "clients/cli/json_members.h"
#include "clients/cli/terminal.h"
#include "present/display_text.h"
#include "present/summary_items.h"
#include "util/status_macros.h"
#include "util/text/units.h"

namespace tracectl {
namespace {

std::string ShellWord(const std::string& word) {
  const auto is_plain = [](unsigned char c) {
    return absl::ascii_isalnum(c) || c >= 0x80 ||
           absl::string_view("%+,-./:=@_").find(c) != absl::string_view::npos;
  };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) return word;
  return absl::StrCat("'", absl::StrReplaceAll(word, {{"'", "'\\''"}}), "'");
}

std::string Sparkline(const v1::Trend& trend) {
  constexpr const char* kLevels[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  std::string line;
  for (const double level : TrendLevels(trend)) {
    line += kLevels[std::min<int>(level * std::size(kLevels), std::size(kLevels) - 1)];
  }
  return line;
}

// `arguments` lead other commands to the same run.
std::string FormatSummary(const v1::RunSummary& summary, const std::string& arguments) {
  constexpr int kTitleWidth = 12;
  const std::string indent(kTitleWidth, ' ');
  const std::optional<int> width = TerminalWidth(STDOUT_FILENO);
  std::string text = WrapText(DescribeRun(summary.run())) + "\n";
  for (const SummaryItem& item : ItemsOf(summary)) {
    const bool curve = item.trend != nullptr && item.trend->points_size() > 2;
    text += WrapText(absl::StrCat(curve ? Sparkline(*item.trend) + "  " : "", item.text),
                     absl::StrFormat("%-*s", kTitleWidth, item.title));
    for (const SummaryItem::Detail& detail : item.details) {
      const std::string line = indent + EscapeControls(detail.text);
      absl::StrAppend(&text, width ? FitToWidth(line, *width) : line, "\n");
    }
    if (!item.command.empty()) {
      absl::StrAppend(&text, indent, "$ tracectl ", item.command, EscapeControls(arguments), "\n");
    }
  }
  return text;
}

std::vector<OutputColumn> SummaryColumns() {
  return {{"run"},
          {"live"},
          {"ranks"},
          {"first_step"},
          {"last_step"},
          {"step_ns"},
          {"slowed_at_step"},
          {"first_loss"},
          {"last_loss"},
          {"span_ns"},
          {"idle_ns"},
          {"compute_ns"},
          {"comm_ns"},
          {"overlap_ns"},
          {"memory_ns"},
          {"top", "", ColumnType::kJson},
          {"straggler_rank"},
          {"stragglers"},
          {"stalled"},
          {"stalls"},
          {"failures"},
          {"damaged", "", ColumnType::kJson}};
}

absl::Status WriteSummary(const v1::RunSummary& summary, RowWriter& writer) {
  std::vector<std::string> top;
  for (const v1::StatsRow& row : summary.top().rows()) {
    top.push_back(
        JsonMembers({{"name"}, {"cat"}, {"count"}, {"total_ns"}})
            .Object({row.label().name(), row.label().category(), row.count(), row.total_ns()}));
  }
  google::protobuf::RepeatedPtrField<std::string> damaged;
  for (const v1::Source& source : summary.damaged()) *damaged.Add() = source.path();
  const bool steps = summary.has_step_ns();
  const bool gpus = !summary.breakdown().rows().empty();
  const v1::GpuTime& time = summary.breakdown().all();
  const v1::StragglerReport& slow = summary.stragglers();
  return writer.Write({summary.run().name(),
                       summary.run().live(),
                       summary.run().ranks_size(),
                       Cell::If(steps, summary.first_step()),
                       Cell::If(steps, summary.last_step()),
                       Cell::If(steps, static_cast<int64_t>(summary.step_ns().median())),
                       Cell::If(slow.has_slowdown(), slow.slowdown().since_step()),
                       Cell::If(summary.has_loss(), summary.loss().first()),
                       Cell::If(summary.has_loss(), summary.loss().last()),
                       Cell::If(gpus, time.span_ns()),
                       Cell::If(gpus, time.idle_ns()),
                       Cell::If(gpus, time.compute_ns()),
                       Cell::If(gpus, time.comm_ns()),
                       Cell::If(gpus, time.overlap_ns()),
                       Cell::If(gpus, time.memory_ns()),
                       JsonArray(top),
                       slow.stragglers().empty() ? Cell() : RankCell(slow.stragglers(0).worker()),
                       TextCell(slow.finding()),
                       !summary.stalls().stalled().empty(),
                       TextCell(summary.stalls().finding()),
                       summary.stalls().failures_size(),
                       JsonArrayOfStrings(damaged)});
}

class SummaryCommand : public Command {
 public:
  void DefineFlags(CLI::App& app) override { selection_.DefineFlags(FilterScope::kEvents, app); }

  std::string Examples() const override {
    return R"(Without files or --run, it shows the daemon's newest run.

Examples:
  tracectl summary trace.json.gz
  tracectl summary slurm-1234.out traces/
  tracectl summary --run gpt --range=-1h..
)";
  }

  absl::Status Run(CommandContext& context) override {
    RETURN_IF_ERROR(context.Connect(selection_.files));
    v1::SummaryRequest request;
    *request.mutable_filter() = selection_.filter;
    ASSIGN_OR_RETURN(const auto response, context.Call(&AnalysisStub::Summary, request));
    if (response.runs().empty()) PrintNote(kNoRunsNote);
    if (context.format() != OutputFormat::kTable) {
      const auto writer = context.NewRowWriter(SummaryColumns());
      for (const v1::RunSummary& run : response.runs()) RETURN_IF_ERROR(WriteSummary(run, *writer));
      return writer->Flush();
    }
    std::string text;
    for (const v1::RunSummary& run : response.runs()) {
      absl::StrAppend(&text, text.empty() ? "" : "\n",
                      FormatSummary(run, ArgumentsFor(run.run(), context.options())));
    }
    if (response.other_runs() > 0) {
      absl::StrAppend(&text, "\n", CountOf(response.other_runs(), "older run"),
                      " not shown; see 'tracectl runs', and choose with --run.\n");
    }
    return Print(text);
  }

 private:
  std::string ArgumentsFor(const v1::Run& run, const ConnectionOptions& options) const {
    constexpr size_t kMostFilesShown = 3;
    std::vector<std::string> words = selection_.files;
    if (words.empty()) words = {"--run", run.name()};
    if (words.size() > kMostFilesShown) words = {"FILE..."};
    for (const std::string& word : ToArguments(options)) words.push_back(word);
    std::string text;
    for (const std::string& word : words) absl::StrAppend(&text, " ", ShellWord(word));
    return text;
  }

  Selection selection_;
};

}  // namespace

std::unique_ptr<Command> NewSummaryCommand() { return std::make_unique<SummaryCommand>(); }

}  // namespace tracectl
