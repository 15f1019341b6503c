#include <unistd.h>

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "clients/cli/commands.h"
#include "clients/cli/findings.h"
#include "clients/cli/terminal.h"
#include "clients/common/shell_command.h"
#include "present/display_text.h"
#include "present/summary_items.h"
#include "present/tables/analysis_tables.h"
#include "util/status_macros.h"
#include "util/text/units.h"

namespace tracectl {
namespace {

// Gives the words of the command that sends a request.
struct CommandFor {
  std::string operator()(std::monostate) const { return ""; }
  std::string operator()(const v1::BreakdownRequest&) const { return With("breakdown", filter); }
  std::string operator()(const v1::StragglersRequest&) const { return With("stragglers", filter); }
  std::string operator()(const v1::StallsRequest&) const { return With("stalls", filter); }
  std::string operator()(const v1::WhyRequest&) const { return With("why", filter); }

  std::string operator()(const v1::StatsRequest& request) const {
    std::string command = "stats";
    for (const int key : request.keys())
      AppendFlag("--by", StatsKeyNames()[key - v1::StatsRequest::KEY_NAME], &command);
    if (request.order() != v1::StatsRequest::ORDER_UNSPECIFIED) {
      AppendFlag("--sort", StatsOrderNames()[request.order() - v1::StatsRequest::ORDER_TOTAL],
                 &command);
    }
    v1::Filter narrowed = filter;
    narrowed.MergeFrom(request.filter());
    return With(command, narrowed);
  }

  std::string operator()(const v1::QueryRequest& request) const {
    v1::Filter events = filter;
    *events.mutable_names() = request.filter().names();
    *events.mutable_categories() = request.filter().categories();
    return With("query", events);
  }

  std::string operator()(const v1::ListSourcesRequest&) const {
    v1::Filter runs;
    *runs.mutable_runs() = filter.runs();
    return With("sources", runs);
  }

  static std::string With(std::string command, const v1::Filter& filter) {
    AppendFilter(filter, &command);
    return command;
  }

  // The summary's.
  const v1::Filter& filter;
};

std::string Sparkline(const v1::Trend& trend) {
  constexpr const char* kLevels[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  std::string line;
  for (const double level : TrendLevels(trend)) {
    line += kLevels[std::min<int>(level * std::size(kLevels), std::size(kLevels) - 1)];
  }
  return line;
}

// `filter` and `arguments` lead other commands to the same events.
std::string FormatSummary(const v1::RunSummary& summary, const v1::Filter& filter,
                          const std::string& arguments) {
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
    const std::string command = std::visit(CommandFor{filter}, item.follow_up);
    if (command.empty()) continue;
    // A shell may have spelt out hundreds of files.
    constexpr size_t kMostArgumentBytes = 1000;
    absl::StrAppend(&text, indent,
                    arguments.size() <= kMostArgumentBytes
                        ? absl::StrCat("$ tracectl ", command, arguments)
                        : absl::StrCat("See 'tracectl ", command, "' with the same files."),
                    "\n");
  }
  return text;
}

class SummaryCommand : public Command {
 public:
  void DefineFlags(CLI::App& app) override { scope_.DefineFlags(FilterScope::kEvents, app); }

  std::string Examples() const override {
    return R"(Without files or --run, it shows the daemon's newest run.

Examples:
  tracectl summary trace.json.gz
  tracectl summary slurm-1234.out traces/
  tracectl summary --run gpt --range=-1h..
)";
  }

  absl::Status Run(CommandContext& context) override {
    RETURN_IF_ERROR(context.Connect(scope_.files));
    v1::SummaryRequest request;
    *request.mutable_filter() = scope_.filter;
    ASSIGN_OR_RETURN(const auto response, context.Call(&AnalysisStub::Summary, request));
    if (response.runs().empty()) PrintNote(kNoRunsNote);
    if (context.format() != OutputFormat::kTable)
      return PrintTable(context, SummaryTable(response));
    std::string arguments;
    for (const std::string& file : scope_.files) AppendPath(file, &arguments);
    for (const std::string& word : ToArguments(context.options())) AppendWord(word, &arguments);
    std::string text;
    for (const v1::RunSummary& run : response.runs()) {
      v1::Filter filter = scope_.filter;
      filter.clear_runs();
      if (scope_.files.empty()) filter.add_runs(run.run().name());
      absl::StrAppend(&text, text.empty() ? "" : "\n", FormatSummary(run, filter, arguments));
    }
    if (response.other_runs() > 0) {
      absl::StrAppend(&text, "\n", CountOf(response.other_runs(), "older run"),
                      " not shown; see 'tracectl runs', and choose with --run.\n");
    }
    return Print(text);
  }

 private:
  Scope scope_;
};

}  // namespace

std::unique_ptr<Command> NewSummaryCommand() { return std::make_unique<SummaryCommand>(); }

}  // namespace tracectl
