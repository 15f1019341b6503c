#include "present/analysis_text.h"

#include <algorithm>
#include <set>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "present/short_name.h"
#include "present/wording/findings.h"
#include "present/wording/stack_text.h"
#include "util/text/file_name.h"
#include "util/text/units.h"

namespace tracectl {
namespace {

template <typename Response, typename IsAlarming>
std::vector<Finding> FindingsOfRuns(const Response& response, IsAlarming is_alarming) {
  std::vector<Finding> findings;
  for (const auto& report : response.reports()) {
    const std::string run = response.reports_size() > 1 ? report.run() + ": " : "";
    findings.push_back({run + report.finding(), report.advice(), is_alarming(report)});
  }
  return findings;
}

}  // namespace

std::vector<Finding> FindingsOf(const v1::StragglersResponse& response) {
  if (!response.reports().empty()) return FindingsOfRuns(response, HasCurrentStraggler);
  return {{"The evidence cannot tell which rank is slow: there are no steps.", kSampleAdvice}};
}

std::vector<Finding> FindingsOf(const v1::StallsResponse& response) {
  if (response.reports().empty())
    return {{"The files cannot tell whether the job stalled: none is a log. Add its output."}};
  return FindingsOfRuns(response, [](const auto& report) { return !report.stalled().empty(); });
}

Finding FindingOfNoEvents(const v1::ListSourcesResponse& listed) {
  // They often have a reason for that, such as a recorder that was off.
  std::set<std::string> reasons;
  for (const v1::Source& source : listed.sources()) {
    for (const v1::Diagnostic& note : source.diagnostics()) reasons.insert(note.meaning());
  }
  return {absl::StrCat("The files cannot tell, as they gave no events", reasons.empty() ? "" : ": ",
                       absl::StrJoin(reasons, "; "), "."),
          "Add the job's output, with its standard error."};
}

std::string DescribeStats(const v1::StatsResponse& stats) {
  const v1::StatsRow& all = stats.all();
  if (all.count() == 0) return "No slice that has ended starts in this selection.";
  if (stats.whole_steps()) {
    return absl::StrCat("A step takes ", FormatDuration(all.p50_ns()), " (median), and at most ",
                        FormatDuration(all.max_ns()), ".");
  }
  // What a module does lies in the calls inside it, so its self time tells nothing.
  const auto is_module = [](const v1::StatsRow& row) { return row.label().role() == "module"; };
  if (stats.rows_size() > 1 && std::ranges::all_of(stats.rows(), is_module)) {
    return absl::StrCat("Modules were called ", CountOf(all.count(), "time"),
                        ". Each one's time includes the modules inside it.");
  }
  const std::string total =
      absl::StrCat(FormatDuration(all.self_ns()), " in ", CountOf(all.count(), "slice"), ".");
  // A profiler's own span of the whole recording is no work.
  const auto most = std::ranges::max_element(stats.rows(), {}, [](const v1::StatsRow& row) {
    return row.label().role() == "recording" ? 0 : row.self_ns();
  });
  if (stats.rows_size() < 2 || DescribeKeys(*most).empty()) return "Self time: " + total;
  const bool cut = std::cmp_less(stats.rows_size(), stats.total_rows());
  return absl::StrCat("Most self time", cut ? " of the rows shown: " : ": ", DescribeKeys(*most),
                      ", with ", FormatDuration(most->self_ns()), " of ", total);
}

std::string DescribeKeys(const v1::StatsRow& row) {
  std::vector<std::string> keys;
  if (row.has_step()) keys.push_back(absl::StrCat("step ", row.step()));
  if (row.has_attempt()) keys.push_back(absl::StrCat("of attempt ", row.attempt()));
  if (row.has_rank()) keys.push_back(absl::StrCat("rank ", row.rank()));
  if (!row.track().empty()) keys.push_back(row.track());
  if (row.has_label()) keys.push_back(ShortenName(row.label().name()));
  keys.insert(keys.end(), row.arg_values().begin(), row.arg_values().end());
  return absl::StrJoin(keys, " ");
}

std::string DescribeCpuDuring(const v1::IdleGap& gap) {
  constexpr int kMostSlices = 2;
  const auto& stack = gap.cpu_stack();
  const std::string inside =
      absl::StrJoin(stack.end() - std::min(stack.size(), kMostSlices), stack.end(), " > ");
  return absl::StrCat(gap.already_launched() ? "(had launched it) " : "",
                      stack.empty() ? "nothing that was traced" : inside);
}

bool HasCurrentStraggler(const v1::StragglerReport& report) {
  return !report.stragglers().empty() && !report.stragglers(0).before_restart();
}

bool HasFailed(const v1::WhyReport& report) {
  return !report.diagnoses().empty() && report.diagnoses(0).failure();
}

std::vector<Quote> QuotesOf(const v1::Diagnosis& diagnosis) {
  std::vector<Quote> quotes;
  const auto& stack = diagnosis.stack();
  if (diagnosis.sampled() && !stack.empty()) return {{BriefStack(stack), "", &diagnosis.spot()}};
  const auto own = std::find_if_not(stack.rbegin(), stack.rend(), IsLibraryFrame);
  if (own != stack.rend()) quotes.push_back({*own});
  if (!stack.empty() && own != stack.rbegin()) quotes.push_back({*stack.rbegin()});
  for (const v1::Failure& failure : diagnosis.evidence()) quotes.push_back(QuoteOf(failure));
  return quotes;
}

Quote QuoteOf(const v1::Failure& failure) {
  std::string place(FileNameOf(failure.source()));
  if (failure.line_number() > 0) absl::StrAppend(&place, ":", failure.line_number());
  return {std::string(absl::StripAsciiWhitespace(failure.line())), place, &failure.spot()};
}

std::vector<const v1::StalledWorker*> WorkersToQuote(const v1::StallReport& report) {
  constexpr int kMostWorkers = 3;
  std::vector<const v1::StalledWorker*> workers;
  for (int i = 0; i < std::min(report.stalled_size(), kMostWorkers); ++i) {
    const v1::StalledWorker& worker = report.stalled(i);
    if ((i == 0 || worker.suspect()) && !worker.last_lines().empty()) workers.push_back(&worker);
  }
  return workers;
}

std::string LinesHeading(const v1::StalledWorker& worker) {
  return "Last lines of " + worker.worker().name();
}

std::vector<std::string> LinesToShow(const v1::StalledWorker& worker) {
  std::vector<std::string> lines;
  for (const v1::Failure& failure : worker.failures()) {
    if (std::ranges::count(worker.last_lines(), failure.line()) == 0)
      lines.push_back(failure.line());
  }
  lines.insert(lines.end(), worker.last_lines().begin(), worker.last_lines().end());
  return lines;
}

}  // namespace tracectl
