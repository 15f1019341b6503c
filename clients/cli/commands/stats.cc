#include <algorithm>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "clients/cli/commands.h"
#include "clients/cli/findings.h"
#include "present/analysis_text.h"
#include "util/status_macros.h"

namespace tracectl {
namespace {

using v1::StatsRequest;

std::vector<OutputColumn> StatsColumns() {
  return {{"step", "STEP", ColumnType::kInteger, /*optional=*/true},
          {"rank", "RANK", ColumnType::kInteger, /*optional=*/true},
          {"track", "TRACK", ColumnType::kText, /*optional=*/true},
          {"name", "NAME", ColumnType::kName, /*optional=*/true},
          {"cat", "CAT", ColumnType::kText, /*optional=*/true},
          {"count", "COUNT", ColumnType::kCount},
          {"total_ns", "TOTAL", ColumnType::kDuration},
          {"self_ns", "SELF", ColumnType::kDuration},
          {"min_ns", "MIN", ColumnType::kDuration},
          {"p50_ns", "P50", ColumnType::kDuration},
          {"p99_ns", "P99", ColumnType::kDuration},
          {"max_ns", "MAX", ColumnType::kDuration},
          {"", "GPU", ColumnType::kDuration, /*optional=*/true},
          {"gpu_ns"},
          {"longest_start_ns"}};
}

// Without names, the slices of a row nest, and their launches would count many times.
absl::Status WriteStatsRow(const v1::StatsRow& row, RowWriter& writer) {
  const bool named = row.has_label();
  return writer.Write({Cell::If(row.has_step(), row.step()), Cell::If(row.has_rank(), row.rank()),
                       TextCell(row.track()), Cell::If(named, row.label().name()),
                       Cell::If(named, row.label().category()), row.count(), row.total_ns(),
                       row.self_ns(), row.min_ns(), row.p50_ns(), row.p99_ns(), row.max_ns(),
                       Cell::If(named && row.gpu_ns() > 0, row.gpu_ns()),
                       Cell::If(named, row.gpu_ns()), row.longest().start_ns()});
}

absl::Status WriteHistogram(const CommandContext& context, const v1::StatsResponse& stats) {
  constexpr uint64_t kBarWidth = 40;
  const auto writer = context.NewRowWriter({{"from_ns", "FROM", ColumnType::kDuration},
                                            {"to_ns", "TO", ColumnType::kDuration},
                                            {"count", "COUNT", ColumnType::kCount},
                                            {"", "SHARE", ColumnType::kShare},
                                            {"", " "}});
  uint64_t tallest = 1;
  for (const auto& bin : stats.histogram()) tallest = std::max(tallest, bin.count());
  for (const auto& bin : stats.histogram()) {
    const std::string bar((bin.count() * kBarWidth + tallest - 1) / tallest, '#');
    RETURN_IF_ERROR(writer->Write(
        {bin.from_ns(), bin.to_ns(), bin.count(), 1.0 * bin.count() / stats.all().count(), bar}));
  }
  return writer->Flush();
}

class StatsCommand : public Command {
 public:
  void DefineFlags(CLI::App& app) override {
    app.add_option("--by", "What makes a row: name (the default), rank, track or step, or several")
        ->type_name("KEYS")
        ->check(Into([this](const std::string& keys) { return AddKeys(keys); }))
        ->take_all();
    AddChoice(
        app, "--sort", "Largest first, or in the order of the keys",
        {"total", "self", "count", "min", "p50", "p99", "max", "gpu", "name"}, [this](int index) {
          request_.set_order(static_cast<StatsRequest::Order>(StatsRequest::ORDER_TOTAL + index));
        });
    app.add_option("--limit", limit_, "Only the first N rows")
        ->type_name("N")
        ->transform(WholeNumber(0));
    app.add_flag("--histogram", histogram_, "Show how the durations spread; choose a --name");
    selection_.DefineFlags(FilterScope::kEvents, app);
  }

  std::string Examples() const override {
    return R"(It counts the slices that start in the range. SELF leaves out the slices inside them, and GPU
is the GPU work that they launched.

Examples:
  tracectl stats trace.json.gz --device gpu --limit 10
  tracectl stats trace.json.gz --cat cpu_op --sort gpu
  tracectl stats --name data_load --by rank
  tracectl stats --name step --histogram
)";
  }

  absl::Status Run(CommandContext& context) override {
    RETURN_IF_ERROR(context.Connect(selection_.files));
    *request_.mutable_filter() = selection_.filter;
    if (limit_) request_.set_limit(*limit_);
    request_.set_histogram(histogram_);
    ASSIGN_OR_RETURN(const auto stats, context.Call(&AnalysisStub::Stats, request_));
    if (context.format() == OutputFormat::kTable) {
      RETURN_IF_ERROR(PrintFinding(context, DescribeStats(stats)));
      if (!stats.rows().empty()) RETURN_IF_ERROR(PrintBlankLine(context));
    }
    if (!histogram_ || context.format() == OutputFormat::kTable) {
      const auto writer = context.NewRowWriter(StatsColumns());
      for (const v1::StatsRow& row : stats.rows()) RETURN_IF_ERROR(WriteStatsRow(row, *writer));
      RETURN_IF_ERROR(writer->Flush());
    }
    if (!histogram_) return absl::OkStatus();
    RETURN_IF_ERROR(PrintBlankLine(context));
    return WriteHistogram(context, stats);
  }

 private:
  absl::Status AddKeys(const std::string& keys) {
    const std::vector<absl::string_view> words = {"name", "rank", "track", "step"};
    for (const absl::string_view word : absl::StrSplit(keys, ',')) {
      const auto found = std::ranges::find(words, word);
      if (found == words.end()) {
        return absl::InvalidArgumentError(absl::StrCat(
            "'", word, "' is no key; write name, rank, track or step, or several as in name,rank"));
      }
      request_.add_keys(
          static_cast<StatsRequest::Key>(StatsRequest::KEY_NAME + (found - words.begin())));
    }
    return absl::OkStatus();
  }

  Selection selection_;
  StatsRequest request_;
  std::optional<int64_t> limit_;
  bool histogram_ = false;
};

}  // namespace

std::unique_ptr<Command> NewStatsCommand() { return std::make_unique<StatsCommand>(); }

}  // namespace tracectl
