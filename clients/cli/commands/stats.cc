#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "clients/cli/commands.h"
#include "clients/cli/findings.h"
#include "present/analysis_text.h"
#include "present/tables/analysis_tables.h"
#include "util/status_macros.h"
#include "util/text/utf8.h"

namespace tracectl {
namespace {

using v1::StatsRequest;

class StatsCommand : public Command {
 public:
  void DefineFlags(CLI::App& app) override {
    app.add_option("--by",
                   "What makes a row: name (the default), rank, track, step, module or\n"
                   "arg:KEY, or several")
        ->type_name("KEYS")
        ->check(Into([this](const std::string& keys) { return AddKeys(keys); }))
        ->take_all();
    AddChoice(
        app, "--sort", "Largest first, or in the order of the keys", StatsOrderNames(),
        [this](int index) {
          request_.set_order(static_cast<StatsRequest::Order>(StatsRequest::ORDER_TOTAL + index));
        });
    app.add_option("--limit", limit_, "Only the first N rows")
        ->type_name("N")
        ->transform(WholeNumber(0));
    app.add_flag("--histogram", histogram_, "Show how the durations spread; choose a --name");
    scope_.DefineFlags(FilterScope::kEvents, app);
  }

  std::string Examples() const override {
    return R"(It counts the slices that start in the range. SELF leaves out the slices inside them, and GPU
is the GPU work that they launched.

Examples:
  tracectl stats trace.json.gz --device gpu --limit 10
  tracectl stats trace.json.gz --cat cpu_op --sort gpu
  tracectl stats trace.json.gz --name aten::mm --by 'name,arg:Input Dims'
  tracectl stats trace.json.gz --by module --sort gpu
  tracectl stats --name data_load --by rank
  tracectl stats --name step --histogram
)";
  }

  absl::Status Run(CommandContext& context) override {
    RETURN_IF_ERROR(context.ConnectToJudge(scope_.files, scope_.filter));
    *request_.mutable_filter() = scope_.filter;
    if (limit_) request_.set_limit(*limit_);
    request_.set_histogram(histogram_);
    ASSIGN_OR_RETURN(const auto stats, context.Call(&AnalysisStub::Stats, request_));
    const bool table = context.format() == OutputFormat::kTable;
    if (stats.total_rows() == 0 &&
        std::ranges::count(request_.keys(), StatsRequest::KEY_MODULE) > 0) {
      RETURN_IF_ERROR(PrintFindings(context, {{kNoModulesFinding}}));
    } else if (table) {
      RETURN_IF_ERROR(PrintFindings(context, {{DescribeStats(stats)}}));
    }
    if (table || !histogram_) RETURN_IF_ERROR(PrintTable(context, StatsTable(stats)));
    return histogram_ ? PrintTable(context, HistogramTable(stats)) : absl::OkStatus();
  }

 private:
  absl::Status AddKeys(const std::string& keys) {
    const std::vector<std::string> words = StatsKeyNames();
    for (absl::string_view word : absl::StrSplit(keys, ',')) {
      word = absl::StripAsciiWhitespace(word);
      if (absl::StartsWith(word, "arg:") && word != "arg:") {
        const std::string key = ToValidUtf8(word.substr(word.find(':') + 1));
        if (std::ranges::count(request_.arg_keys(), key) == 0) request_.add_arg_keys(key);
        continue;
      }
      const auto found = std::ranges::find(words, word);
      if (found == words.end()) {
        return absl::InvalidArgumentError(
            absl::StrCat("'", word,
                         "' is no key; write name, rank, track, step, module or arg:KEY, or "
                         "several as in name,rank"));
      }
      request_.add_keys(
          static_cast<StatsRequest::Key>(StatsRequest::KEY_NAME + (found - words.begin())));
    }
    return absl::OkStatus();
  }

  Scope scope_;
  StatsRequest request_;
  std::optional<int64_t> limit_;
  bool histogram_ = false;
};

}  // namespace

std::unique_ptr<Command> NewStatsCommand() { return std::make_unique<StatsCommand>(); }

}  // namespace tracectl
