#include "daemon/report/report.h"

#include <algorithm>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "daemon/formats/report_mark.h"
#include "daemon/model/role.h"
#include "daemon/query/filter/timeline_extent.h"
#include "daemon/report/page.h"
#include "daemon/report/subject.h"
#include "present/analysis_text.h"
#include "present/summary_items.h"
#include "present/tables/analysis_tables.h"
#include "present/tables/kernel_tables.h"
#include "present/tables/source_table.h"
#include "present/wording/samples.h"
#include "present/wording/stack_text.h"
#include "present/words.h"
#include "util/status_macros.h"
#include "util/text/units.h"
#include "util/version.h"

namespace tracectl {
namespace {

constexpr size_t kRowsInReport = 16;
using Tone = Page::Tone;

// A report travels, so its dates name their zone.
std::string DateInUtc(int64_t unix_ns) {
  return FormatDateTime(unix_ns, /*decimals=*/0, absl::UTCTimeZone()) + " UTC";
}

// Writes the sections about one run. Each says nothing if it has nothing to say.
class RunSections {
 public:
  RunSections(const ReportSubject& subject, Page* page)
      : subject_(subject), summary_(subject.summary), items_(ItemsOf(summary_)), page_(*page) {}

  absl::Status Write() {
    WriteHeading();
    WriteVerdict();
    WriteHeadlines();
    RETURN_IF_ERROR(WriteChart("Step time", ChartStepTimes(subject_)));
    RETURN_IF_ERROR(WriteChart("Loss", ChartLoss(subject_)));
    RETURN_IF_ERROR(WriteTimeline());
    WriteStragglers();
    WriteStalls();
    RETURN_IF_ERROR(WriteStacks());
    WriteGpus();
    RETURN_IF_ERROR(WriteCollectives());
    RETURN_IF_ERROR(WriteMemory());
    RETURN_IF_ERROR(WriteStats("Kernels and copies", v1::DEVICE_GPU));
    RETURN_IF_ERROR(WriteStats("Slices, by self time", v1::DEVICE_CPU));
    ASSIGN_OR_RETURN(const auto files, subject_.Ask(&Backend::ListSources));
    page_.AddHeading(2, "Files");
    WriteTable(SourceTable(files));
    return absl::OkStatus();
  }

 private:
  // No sentence is said twice.
  void Say(const std::string& text, Tone tone = Tone::kPlain) {
    if (!text.empty() && said_.insert(text).second) page_.AddParagraph(text, tone);
  }

  void WriteTable(const OutputTable& table, uint64_t rows_not_given = 0) {
    const ShownTable shown = ShownTable::Of(table, kRowsInReport, subject_.origin_ns);
    if (!shown.rows.empty()) page_.AddTable(shown);
    if (const uint64_t more = shown.rows_left_out + rows_not_given; more > 0) {
      page_.AddParagraph(absl::StrCat("And ", CountOf(more, "more row"), "."), Tone::kAside);
    }
  }

  void WriteQuotes(const std::vector<Quote>& quotes) {
    std::vector<std::string> lines;
    lines.reserve(quotes.size());
    for (const Quote& quote : quotes) lines.push_back(quote.AfterItsPlace());
    if (!lines.empty()) page_.AddLines(lines);
  }

  void WriteHeading() {
    const v1::Run& run = summary_.run();
    page_.AddHeading(1, DescribeRun(run));
    std::string text;
    if (run.has_extent() && !run.relative_clock()) {
      text = absl::StrCat("Times count from ", DateInUtc(subject_.origin_ns), ". ");
    }
    if (subject_.filter.has_range()) {
      absl::StrAppend(&text, "This covers ", subject_.Describe(subject_.range), ". ");
    }
    v1::Filter others = subject_.filter;
    others.clear_runs();
    others.clear_range();
    if (others.ByteSizeLong() > 0) text += "A filter leaves out some of the run's events. ";
    absl::StrAppend(&text, "Written by tracectl ", kVersion, " at ",
                    DateInUtc(absl::GetCurrentTimeNanos()), ".");
    page_.AddParagraph(text, Tone::kAside);
  }

  void WriteVerdict() {
    const v1::WhyReport& why = summary_.why();
    for (const v1::Diagnosis& diagnosis : why.diagnoses()) {
      Say(diagnosis.finding(), Tone::kAlarm);
      WriteQuotes(QuotesOf(diagnosis));
      Say(diagnosis.advice());
    }
    // Whoever has a trace of a job that nothing ails wants to know what its GPUs did.
    if (why.diagnoses().empty() && !summary_.breakdown().rows().empty()) {
      Say(summary_.breakdown().finding(), Tone::kVerdict);
      Say(summary_.breakdown().advice());
    }
    if (!HasFailed(why)) Say(why.finding(), said_.empty() ? Tone::kVerdict : Tone::kAside);
    if (why.has_outlived()) {
      Say(kOutlivedHeading);
      WriteQuotes({QuoteOf(why.outlived())});
    }
  }

  // Those that list more have a section of their own.
  void WriteHeadlines() {
    const auto for_each_row = [&](RowSink sink) {
      for (const SummaryItem& item : items_) {
        const auto opens_it = [&](const std::string& said) { return item.text.starts_with(said); };
        if (std::ranges::any_of(said_, opens_it) || item.text.ends_with(':')) continue;
        sink({.cells = {item.title, item.text}, .alarming = item.alarming});
      }
    };
    WriteTable({{{"", "Topic", ColumnType::kWord}, {"", "Finding"}}, for_each_row});
  }

  absl::Status WriteChart(absl::string_view title,
                          const absl::StatusOr<std::optional<Chart>>& made) {
    RETURN_IF_ERROR(made.status());
    if (const std::optional<Chart>& chart = *made) {
      page_.AddHeading(2, title);
      page_.AddChart(*chart);
    }
    return absl::OkStatus();
  }

  absl::Status WriteTimeline() {
    const auto& diagnoses = summary_.why().diagnoses();
    const v1::Spot* focus =
        !diagnoses.empty() && diagnoses[0].has_spot() ? &diagnoses[0].spot() : nullptr;
    ASSIGN_OR_RETURN(const std::optional<PicturedStretch> stretch,
                     PictureTimeline(subject_, focus));
    if (!stretch) return absl::OkStatus();
    page_.AddHeading(2, "Timeline");
    page_.AddParagraph(
        absl::StrCat(
            "The busiest tracks from ", stretch->stretch, ".",
            stretch->picture.mark ? " The mark is where the verdict's evidence begins." : ""),
        Tone::kAside);
    page_.AddTimeline(stretch->picture);
    return absl::OkStatus();
  }

  void WriteStragglers() {
    if (summary_.stragglers().stragglers().empty()) return;
    v1::StragglersResponse response;
    *response.add_reports() = summary_.stragglers();
    page_.AddHeading(2, "Stragglers");
    WriteTable(StragglerTable(response));
    Say(summary_.stragglers().advice());
  }

  void WriteStalls() {
    const v1::StallReport& report = summary_.stalls();
    if (report.stalled().empty()) return;
    v1::StallsResponse response;
    *response.add_reports() = report;
    page_.AddHeading(2, "Where the ranks stopped");
    WriteTable(StallTable(response));
    for (const v1::StalledWorker* worker : WorkersToQuote(report)) {
      page_.AddParagraph(LinesHeading(*worker) + ":", Tone::kPlain);
      page_.AddLines(LinesToShow(*worker));
    }
  }

  absl::Status WriteStacks() {
    constexpr int kMostGroups = 5;
    if (summary_.why().diagnoses().empty() && !summary_.run().live()) return absl::OkStatus();
    ASSIGN_OR_RETURN(const v1::StacksResponse stacks, subject_.Ask(&Backend::Stacks));
    for (const v1::StacksReport& report : stacks.reports()) {
      page_.AddHeading(2, "Stacks");
      Say(report.finding());
      for (int i = 0; i < std::min(report.groups_size(), kMostGroups); ++i) {
        page_.AddParagraph(DescribeGroup(report.groups(i)), Tone::kPlain);
        const Frames frames = TellingFrames(report.groups(i).position().stack());
        if (!frames.empty()) page_.AddLines({frames.begin(), frames.end()});
      }
    }
    return absl::OkStatus();
  }

  void WriteGpus() {
    const v1::BreakdownResponse& breakdown = summary_.breakdown();
    if (breakdown.rows().empty()) return;
    page_.AddHeading(2, "GPUs");
    WriteTable(BreakdownTable(breakdown));
    WriteTable(IdleCauseTable(breakdown, /*most_parts=*/2));
  }

  absl::Status WriteCollectives() {
    v1::CollectivesRequest request;
    request.set_limit(kRowsInReport);
    ASSIGN_OR_RETURN(const auto answer, subject_.Ask(&Backend::Collectives, request));
    if (answer.rows().empty()) return absl::OkStatus();
    page_.AddHeading(2, "Collectives");
    Say(answer.finding());
    WriteTable(CollectiveTable(answer), answer.total_rows() - answer.rows_size());
    Say(answer.advice());
    return absl::OkStatus();
  }

  absl::Status WriteMemory() {
    v1::MemoryRequest request;
    request.set_holders(8);
    ASSIGN_OR_RETURN(const auto memory, subject_.Ask(&Backend::Memory, request));
    if (memory.devices().empty()) return absl::OkStatus();
    page_.AddHeading(2, "Memory");
    Say(memory.finding());
    WriteTable(MemoryTable(memory));
    WriteTable(MemoryHolderTable(memory.devices(0)));
    Say(memory.advice());
    return absl::OkStatus();
  }

  absl::Status WriteStats(absl::string_view title, v1::Device device) {
    constexpr int kRowsToChooseFrom = 500;
    const v1::Device chosen = subject_.filter.device();
    if (chosen != v1::DEVICE_UNSPECIFIED && chosen != device) return absl::OkStatus();
    v1::StatsRequest request;
    *request.mutable_filter() = subject_.filter;
    request.mutable_filter()->set_device(device);
    const bool on_gpu = device == v1::DEVICE_GPU;
    request.set_order(on_gpu ? v1::StatsRequest::ORDER_TOTAL : v1::StatsRequest::ORDER_SELF);
    request.set_limit(kRowsToChooseFrom);
    ASSIGN_OR_RETURN(v1::StatsResponse stats, subject_.Ask(&Backend::Stats, request));
    const uint64_t not_given = stats.total_rows() - stats.rows_size();
    // Annotations on a GPU's stream, and the profiler's own span, would lead the rest.
    const auto is_no_work = [&](const v1::StatsRow& row) {
      const Role role = ParseRole(row.label().role()).value_or(Role::kNone);
      return row.total_ns() == 0 || (on_gpu ? !IsGpuWork(role) : role == Role::kRecording);
    };
    auto& rows = *stats.mutable_rows();
    rows.erase(std::remove_if(rows.begin(), rows.end(), is_no_work), rows.end());
    if (rows.empty()) return absl::OkStatus();
    page_.AddHeading(2, title);
    WriteTable(StatsTable(stats), not_given);
    return absl::OkStatus();
  }

  const ReportSubject& subject_;
  const v1::RunSummary& summary_;
  const std::vector<SummaryItem> items_;
  Page& page_;
  std::set<std::string> said_;
};

TimeRange RangeWithin(const v1::Run& run, const v1::Range& range) {
  if (!run.has_extent()) return {0, 1};
  TimelineExtent extent;
  extent.Include({run.extent().first_ns(), run.extent().last_ns()}, run.relative_clock());
  const TimeRange asked = extent.Resolve(range);
  const int64_t begin_ns = std::max(asked.begin_ns, run.extent().first_ns());
  const int64_t end_ns = std::min(asked.end_ns, SaturatingAdd(run.extent().last_ns(), 1));
  return {begin_ns, std::max(end_ns, SaturatingAdd(begin_ns, 1))};
}

}  // namespace

absl::StatusOr<v1::ReportResponse> MakeReport(Backend& backend, const v1::ReportRequest& request,
                                              const Cancellation& cancellation) {
  v1::SummaryRequest summary_request;
  *summary_request.mutable_filter() = request.filter();
  ASSIGN_OR_RETURN(v1::SummaryResponse summaries, backend.Summary(summary_request, cancellation));
  if (summaries.runs().empty()) {
    return absl::NotFoundError(
        "there is no run to report on; name its files, or see 'tracectl status' for what is "
        "watched");
  }
  const std::unique_ptr<Page> page = request.markdown() ? NewMarkdownPage() : NewHtmlPage();
  for (const v1::RunSummary& summary : summaries.runs()) {
    ReportSubject subject{&backend,
                          cancellation,
                          summary,
                          request.filter(),
                          RangeWithin(summary.run(), request.filter().range()),
                          summary.run().extent().first_ns(),
                          summaries.mutable_gaps()};
    subject.filter.clear_runs();
    subject.filter.add_runs(summary.run().name());
    RETURN_IF_ERROR(RunSections(subject, page.get()).Write());
  }
  v1::ReportResponse response;
  std::set<std::string> lacks;
  for (const v1::Gap& gap : summaries.gaps()) {
    const std::string text = DescribeGap(gap);
    if (!lacks.insert(text).second) continue;
    if (lacks.size() == 1) page->AddHeading(2, "What this report lacks");
    page->AddParagraph(text, Tone::kAlarm);
    *response.add_gaps() = gap;
  }
  response.set_text(kReportMark + page->Finish());
  return response;
}

}  // namespace tracectl
