#include <algorithm>
#include <cmath>
#include <cstdint>
#include <filesystem>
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
#include "clients/cli/terminal.h"
#include "clients/common/file_arguments.h"
#include "present/tables/analysis_tables.h"
#include "util/status_macros.h"
#include "util/text/utf8.h"

namespace tracectl {
namespace {

bool MayHideEvents(const v1::Source& source) {
  // A log that was read to its end, and in which no rule found anything, hides nothing.
  const bool seen_whole = source.format() == v1::Source::FORMAT_LOG && source.bytes_read() > 0 &&
                          source.bytes_read() == source.bytes_total();
  return source.state() == v1::Source::STATE_LOADING ||
         source.state() == v1::Source::STATE_PARTIAL ||
         (source.state() == v1::Source::STATE_REFUSED && !seen_whole);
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
        ->required();
    app.add_option("AFTER", after_, "What to compare with it")->required();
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
It also fails if a file of either side could not be read in full.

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
    ASSIGN_OR_RETURN(const bool all_read, CheckFiles(context));
    v1::DiffRequest request;
    *request.mutable_before() = *request.mutable_after() = filter_;
    request.mutable_before()->add_runs(ToValidUtf8(before_));
    request.mutable_after()->add_runs(ToValidUtf8(after_));
    if (limit_) request.set_limit(*limit_);
    ASSIGN_OR_RETURN(const auto diff, context.Call(&AnalysisStub::Diff, request));

    if (context.format() == OutputFormat::kTable) {
      RETURN_IF_ERROR(PrintFindings(context, {{diff.finding()}}));
    }
    RETURN_IF_ERROR(PrintTable(context, DiffTable(diff)));
    if (!most_percent_) return absl::OkStatus();
    RETURN_IF_ERROR(CheckForRegression(diff, *most_percent_));
    if (all_read) return absl::OkStatus();
    return absl::FailedPreconditionError(
        "--fail-above cannot pass, because the files above were not read in full; mend them, or "
        "leave them out");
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

  // Returns whether the files of both runs were read in full.
  absl::StatusOr<bool> CheckFiles(CommandContext& context) const {
    v1::ListSourcesRequest request;
    for (const std::string& run : {before_, after_})
      request.mutable_filter()->add_runs(ToValidUtf8(run));
    ASSIGN_OR_RETURN(const auto listed, context.Call(&TraceStub::ListSources, request));
    // Load has warned of the files that it was given.
    if (!context.connection().address().empty()) {
      for (const std::string& line : ListUnreadFiles(listed)) PrintWarning(line);
    }
    return std::ranges::none_of(listed.sources(), MayHideEvents);
  }

  // Leaves the names of the two runs in `before_` and `after_`.
  absl::Status Connect(CommandContext& context) {
    const auto is_path = [](const std::string& text) {
      std::error_code ignored;
      return text.find('/') != std::string::npos || std::filesystem::exists(text, ignored);
    };
    const ConnectionOptions& options = context.options();
    const bool names_daemon = !(options.server + options.hosts + options.job).empty();
    if (names_daemon || (!is_path(before_) && !is_path(after_))) return context.ConnectToDaemon();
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
