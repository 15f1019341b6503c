#include "present/summary_items.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "present/analysis_text.h"
#include "util/text/file_name.h"
#include "util/text/units.h"

namespace tracectl {
namespace {

constexpr int kMostDetails = 3;

SummaryItem StepsItem(const v1::RunSummary& summary) {
  v1::StatsRequest by_step;
  by_step.add_keys(v1::StatsRequest::KEY_STEP);
  SummaryItem item{.title = "Steps", .follow_up = by_step};
  item.text = absl::StrCat(summary.first_step(), " to ", summary.last_step());
  if (summary.has_step_ns()) {
    item.trend = &summary.step_ns();
    absl::StrAppend(&item.text, ", ", FormatDuration(item.trend->median()), " each (median)");
  }
  if (summary.stragglers().has_restart_ns()) item.text += "; restarted";
  if (summary.stragglers().has_slowdown()) {
    const v1::Slowdown& slowdown = summary.stragglers().slowdown();
    absl::StrAppend(&item.text, "; slowed from ", FormatDuration(slowdown.before_ns()), " to ",
                    FormatDuration(slowdown.after_ns()), " at step ", slowdown.since_step());
    item.spot = &slowdown.spot();
  }
  return item;
}

SummaryItem TopItem(const v1::RunSummary& summary) {
  const bool kernels = !summary.breakdown().rows().empty();
  const v1::StatsRow& all = summary.top().all();
  v1::StatsRequest more;
  if (kernels) more.mutable_filter()->set_device(v1::DEVICE_GPU);
  if (!kernels) more.set_order(v1::StatsRequest::ORDER_SELF);
  SummaryItem item{
      .title = kernels ? "Kernels" : "Slices",
      .text = absl::StrCat(FormatDuration(kernels ? all.total_ns() : all.self_ns()),
                           kernels ? "" : " of self time",
                           all.has_rank() ? absl::StrCat(" in rank ", all.rank()) : "", " under ",
                           CountOf(summary.top().total_rows(), "name"), ", led by:"),
      .follow_up = more};
  for (const v1::StatsRow& row : summary.top().rows()) {
    const v1::Label& label = row.label();
    const bool telling = !kernels && !label.category().empty() && label.category() != label.name();
    const std::string category = telling ? absl::StrCat(" (", label.category(), ")") : "";
    const int64_t own_ns = kernels ? row.total_ns() : row.self_ns();
    const double whole_ns = std::max<int64_t>(1, kernels ? all.total_ns() : all.self_ns());
    item.details.push_back({absl::StrFormat("%5.1f%%  %8s  %s%s", 100 * (own_ns / whole_ns),
                                            FormatDuration(own_ns), DescribeKeys(row), category),
                            &row.longest()});
  }
  return item;
}

SummaryItem WhyItem(const v1::Diagnosis& root) {
  SummaryItem item = {"Why", root.finding(), v1::WhyRequest(), &root.spot(), true};
  for (const Quote& quote : QuotesOf(root)) {
    item.details.push_back({quote.AfterItsPlace(), quote.spot});
  }
  return item;
}

// Those of a job that went on, or was started again.
SummaryItem FailuresItem(const v1::RunSummary& summary) {
  const v1::StallReport& report = summary.stalls();
  SummaryItem item{.title = "Failures"};
  std::map<std::string, int> counts;
  for (const v1::Failure& failure : report.failures()) {
    if (counts[failure.name()]++ == 0 && item.details.size() < kMostDetails) {
      item.details.push_back(
          {absl::StrCat(failure.worker().name(), ": ", failure.line()), &failure.spot()});
    }
  }
  v1::Filter& all = *item.follow_up.emplace<v1::QueryRequest>().mutable_filter();
  for (const auto& [name, count] : counts) all.add_names(name);
  item.text = absl::StrJoin(counts, ", ", [](std::string* out, const auto& entry) {
    absl::StrAppend(out, entry.first,
                    entry.second > 1 ? absl::StrCat(" (", entry.second, ")") : "");
  });
  const v1::Failure& last = *report.failures().rbegin();
  const bool restarted = last.sequel() == v1::Failure::SEQUEL_NEW_ATTEMPT ||
                         (summary.stragglers().has_restart_ns() &&
                          last.spot().start_ns() < summary.stragglers().restart_ns());
  item.text += restarted ? ", before the job was restarted" : ", which did not end the job";
  return item;
}

SummaryItem DamageItem(const v1::RunSummary& summary) {
  SummaryItem item{.title = "Damaged",
                   .text = CountOf(summary.damaged_size(), "file") + " could not be read in full:",
                   .follow_up = v1::ListSourcesRequest(),
                   .alarming = true};
  for (const v1::Source& source : summary.damaged()) {
    if (item.details.size() == kMostDetails) break;
    const auto skipped = std::ranges::find(source.diagnostics(), v1::Diagnostic::SEVERITY_SKIPPED,
                                           &v1::Diagnostic::severity);
    const bool has_message = !source.message().empty() || skipped == source.diagnostics().end();
    item.details.push_back({absl::StrCat(FileNameOf(source.path()), ": ",
                                         has_message ? source.message() : skipped->meaning())});
  }
  if (summary.damaged_size() > kMostDetails) {
    item.details.push_back({absl::StrCat("and ", summary.damaged_size() - kMostDetails, " more")});
  }
  return item;
}

}  // namespace

std::string DescribeRun(const v1::Run& run) {
  std::string text = absl::StrCat("Run ", run.name(), run.live() ? " (live)" : "", ": ");
  if (!run.ranks().empty()) {
    absl::StrAppend(&text, CountOf(run.ranks_size(), "rank"),
                    run.hosts_size() > 1 ? " on " + CountOf(run.hosts_size(), "host") : "", ", ");
  }
  absl::StrAppend(&text, CountOf(run.sources(), "file"), ", ", CountOf(run.events(), "event"));
  if (run.extent().last_ns() > run.extent().first_ns()) {
    const uint64_t span_ns =
        static_cast<uint64_t>(run.extent().last_ns()) - run.extent().first_ns();
    absl::StrAppend(&text, " over ", FormatDuration(span_ns));
  }
  return text;
}

std::vector<SummaryItem> ItemsOf(const v1::RunSummary& summary) {
  std::vector<SummaryItem> items;
  const bool failed = HasFailed(summary.why());
  if (failed) items.push_back(WhyItem(summary.why().diagnoses(0)));
  if (summary.other_jobs() > 0) {
    items.push_back({.title = "Jobs",
                     .text = absl::StrCat(summary.other_jobs() + 1,
                                          " jobs ran here at the same time. The steps and the loss "
                                          "are those of the last to end. To see another, name only "
                                          "its files."),
                     .alarming = true});
  }
  if (summary.has_last_step()) items.push_back(StepsItem(summary));
  if (summary.has_loss()) {
    v1::QueryRequest samples;
    samples.mutable_filter()->add_names(summary.loss_name());
    items.push_back({.title = "Loss",
                     .text = absl::StrCat("from ", FormatValue(summary.loss().first()), " to ",
                                          FormatValue(summary.loss().last())),
                     .follow_up = samples,
                     .trend = &summary.loss()});
  }
  if (!summary.breakdown().rows().empty()) {
    items.push_back({"GPUs", summary.breakdown().finding(), v1::BreakdownRequest(),
                     &summary.breakdown().rows(0).spot()});
    if (const v1::BreakdownResponse& gpus = summary.breakdown(); !gpus.advice().empty()) {
      items.back().spot = &gpus.idle_causes(0).spot();
      items.back().text += " " + gpus.advice();
    }
  }

  if (const v1::StallReport& report = summary.stalls();
      summary.has_stalls() && (!failed || report.state() == v1::StallReport::STATE_STALLED)) {
    const bool found = !report.stalled().empty();
    items.push_back({"Stalls", report.finding(), found ? v1::StallsRequest() : FollowUp(),
                     found ? &report.stalled(0).spot() : nullptr, found});
  }
  if (!failed && !summary.stalls().failures().empty()) items.push_back(FailuresItem(summary));
  if (const v1::StragglerReport& report = summary.stragglers(); summary.has_stragglers()) {
    const bool found = !report.stragglers().empty();
    items.push_back({"Stragglers", report.finding(),
                     found || report.has_slowdown() ? v1::StragglersRequest() : FollowUp(),
                     found ? &report.stragglers(0).spot() : nullptr, HasCurrentStraggler(report)});
  }
  if (summary.top().all().total_ns() > 0) items.push_back(TopItem(summary));
  if (!summary.damaged().empty()) items.push_back(DamageItem(summary));
  std::ranges::stable_sort(items, std::greater(), &SummaryItem::alarming);
  return items;
}

std::vector<double> TrendLevels(const v1::Trend& trend) {
  std::vector<double> levels(trend.points().begin(), trend.points().end());
  if (levels.empty()) return levels;
  const auto [lowest, highest] = std::ranges::minmax(levels);
  const double scale = std::max(highest - lowest, std::abs(trend.median()) / 2);
  for (double& level : levels) level = std::isnormal(scale) ? (level - lowest) / scale : 0;
  return levels;
}

}  // namespace tracectl
