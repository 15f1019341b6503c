#include <cmath>
#include <cstdint>
#include <filesystem>
#include <limits>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/strip.h"
#include "clients/cli/commands.h"
#include "clients/cli/findings.h"
#include "present/analysis_text.h"
#include "util/status_macros.h"
#include "util/text/utf8.h"

namespace tracectl {
namespace {

std::vector<OutputColumn> DiffColumns(bool per_step) {
  const std::string unit = per_step ? "/STEP" : "";
  return {{"name", "NAME", ColumnType::kName},
          {"cat", "CAT", ColumnType::kText, /*optional=*/true},
          {"change_ns", "CHANGE" + unit, ColumnType::kDuration},
          {"", "BY", ColumnType::kInteger},
          {"", "BEFORE" + unit, ColumnType::kDuration},
          {"", "AFTER" + unit, ColumnType::kDuration},
          {"count_before", "COUNT", ColumnType::kCount},
          {"count_after", "NOW", ColumnType::kCount},
          {"total_ns_before"},
          {"total_ns_after"},
          {"steps_before"},
          {"steps_after"}};
}

absl::Status WriteDiffRow(const v1::DiffResponse& diff, const v1::DiffRow& row, RowWriter& writer) {
  const DiffFigures figures = FiguresOf(diff, row);
  return writer.Write({row.label().name(), row.label().category(), row.change_ns(), figures.change,
                       figures.before_ns, figures.after_ns, row.count_before(), row.count_after(),
                       row.total_ns_before(), row.total_ns_after(), diff.steps_before(),
                       diff.steps_after()});
}

absl::Status CheckForRegression(const v1::DiffResponse& diff, double most_percent) {
  for (const v1::DiffResponse::Measure& measure : diff.measures()) {
    // A gate that has nothing to compare must not pass.
    if (measure.before_ns() == 0 || measure.after_ns() == 0) {
      return absl::FailedPreconditionError(absl::StrCat(
          "there is no ", measure.name(), measure.before_ns() == 0 ? " before" : " after",
          " to compare; check the files and the filters"));
    }
    const double percent = 100.0 * (measure.after_ns() - measure.before_ns()) / measure.before_ns();
    if (percent > most_percent) {
      return absl::FailedPreconditionError(absl::StrFormat(
          "the %s grew by %.1f%%, which is more than %g%%", measure.name(), percent, most_percent));
    }
  }
  return absl::OkStatus();
}

class DiffCommand : public Command {
 public:
  void DefineFlags(CLI::App& app) override {
    app.add_option("BEFORE", before_, "A trace, log or directory, or a run of the daemon")
        ->type_name("")
        ->required();
    app.add_option("AFTER", after_, "What to compare with it")->type_name("")->required();
    app.add_option(
           "--fail-above",
           "Exit with 1 if the step time or the GPU work grew by more than this, such as 5%")
        ->type_name("PERCENT")
        ->check(Into([this](const std::string& text) { return SetGate(text); }));
    app.add_option("--limit", limit_, "Only the first N rows")
        ->type_name("N")
        ->transform(WholeNumber(0));
    AddFilterFlags(FilterScope::kEvents, &filter_, app);
  }

  std::string Examples() const override {
    return R"(Where there are no steps, or a filter chooses slices, --fail-above goes by their self time.

Examples:
  tracectl diff old.json.gz new.json.gz --device gpu --limit 20
  tracectl diff baseline/ candidate/ --fail-above 5%
  tracectl diff gpt-monday gpt-tuesday
)";
  }

  absl::Status Run(CommandContext& context) override {
    if (!filter_.runs().empty())
      return UsageError("name the runs as BEFORE and AFTER, not with --run");
    RETURN_IF_ERROR(Connect(context));
    v1::DiffRequest request;
    *request.mutable_before() = *request.mutable_after() = filter_;
    request.mutable_before()->add_runs(ToValidUtf8(before_));
    request.mutable_after()->add_runs(ToValidUtf8(after_));
    if (limit_) request.set_limit(*limit_);
    ASSIGN_OR_RETURN(const auto diff, context.Call(&AnalysisStub::Diff, request));

    if (context.format() == OutputFormat::kTable)
      RETURN_IF_ERROR(PrintFinding(context, diff.finding()));
    if (!diff.rows().empty()) RETURN_IF_ERROR(PrintBlankLine(context));
    const auto writer = context.NewRowWriter(DiffColumns(diff.per_step()));
    for (const v1::DiffRow& row : diff.rows()) RETURN_IF_ERROR(WriteDiffRow(diff, row, *writer));
    RETURN_IF_ERROR(writer->Flush());
    return most_percent_ ? CheckForRegression(diff, *most_percent_) : absl::OkStatus();
  }

 private:
  absl::Status SetGate(const std::string& text) {
    double percent = 0;
    if (!absl::SimpleAtod(absl::StripSuffix(text, "%"), &percent) || !std::isfinite(percent) ||
        percent < 0) {
      return absl::InvalidArgumentError(absl::StrCat("'", text, "' is no percentage; write 5%"));
    }
    most_percent_ = percent;
    return absl::OkStatus();
  }

  // Leaves the names of the two runs in `before_` and `after_`.
  absl::Status Connect(CommandContext& context) {
    const auto is_path = [](const std::string& text) {
      std::error_code ignored;
      return text.find('/') != std::string::npos || std::filesystem::exists(text, ignored);
    };
    const ConnectionOptions& options = context.options();
    const bool names_daemon = !(options.server + options.hosts + options.job).empty();
    if (names_daemon || (!is_path(before_) && !is_path(after_))) return context.Connect();
    RETURN_IF_ERROR(context.StartPrivateDaemon());
    RETURN_IF_ERROR(context.Load({std::exchange(before_, "before")}, {.run = "before"}));
    return context.Load({std::exchange(after_, "after")}, {.run = "after"});
  }

  std::string before_;
  std::string after_;
  v1::Filter filter_;
  std::optional<double> most_percent_;
  std::optional<int64_t> limit_;
};

}  // namespace

std::unique_ptr<Command> NewDiffCommand() { return std::make_unique<DiffCommand>(); }

}  // namespace tracectl
