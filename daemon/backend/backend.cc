#include "daemon/backend/backend.h"

#include <algorithm>

#include "daemon/query/events/listings.h"
#include "daemon/sql/run_sql.h"
#include "daemon/sql/sent_rows.h"
#include "util/status_macros.h"

namespace tracectl {
namespace {

// A log counts as growing for a while after its last line, even if that said that the job is done.
bool SaysJobIsOver(const v1::StallReport& report) {
  return report.state() == v1::StallReport::STATE_FINISHED || report.cancelled();
}

}  // namespace

absl::StatusOr<v1::ListRunsResponse> Backend::ListRuns(const v1::ListRunsRequest& request,
                                                       const Cancellation& cancellation) {
  v1::ListSourcesRequest sources_request;
  v1::Filter& filter = *sources_request.mutable_filter();
  *filter.mutable_runs() = request.filter().runs();
  *filter.mutable_sources() = request.filter().sources();
  *filter.mutable_excluded_sources() = request.filter().excluded_sources();
  ASSIGN_OR_RETURN(const v1::ListSourcesResponse sources,
                   ListSources(sources_request, cancellation));
  v1::ListRunsResponse runs = RunsOf(sources);
  if (std::ranges::none_of(runs.runs(), &v1::Run::live)) return runs;

  v1::StallsRequest stalls_request;
  *stalls_request.mutable_filter() = filter;
  stalls_request.set_live_only(true);
  ASSIGN_OR_RETURN(const v1::StallsResponse stalls, Stalls(stalls_request, cancellation));
  for (const v1::StallReport& report : stalls.reports()) {
    const auto run = std::ranges::find(*runs.mutable_runs(), report.run(), &v1::Run::name);
    if (run != runs.mutable_runs()->end() && SaysJobIsOver(report)) run->set_live(false);
  }
  return runs;
}

absl::StatusOr<v1::SummaryResponse> Backend::Summary(const v1::SummaryRequest& request,
                                                     const Cancellation& cancellation) {
  v1::ListSourcesRequest sources_request;
  *sources_request.mutable_filter() = request.filter();
  ASSIGN_OR_RETURN(const auto sources, ListSources(sources_request, cancellation));
  v1::Filter beyond_runs = request.filter();
  beyond_runs.clear_runs();
  if (beyond_runs.ByteSizeLong() > 0) {
    v1::ListRunsRequest runs_request;
    *runs_request.mutable_filter() = request.filter();
    ASSIGN_OR_RETURN(const auto runs, ListRuns(runs_request, cancellation));
    return AnswerSummary(request, runs, sources, EvidenceOf{this, cancellation});
  }
  // The summary of whole runs has all that ListRuns would work out a second time.
  ASSIGN_OR_RETURN(v1::SummaryResponse response, AnswerSummary(request, RunsOf(sources), sources,
                                                               EvidenceOf{this, cancellation}));
  for (v1::RunSummary& summary : *response.mutable_runs()) {
    if (SaysJobIsOver(summary.stalls())) summary.mutable_run()->set_live(false);
  }
  return response;
}

absl::Status Backend::Sql(const v1::SqlRequest& request, const Cancellation& cancellation,
                          ReplyStream<v1::SqlBatch> reply) {
  const auto open = [&](const Cancellation& stop) { return OpenTables(request.filter(), stop); };
  return RunSql(request, open, EvidenceOf{this, cancellation}, cancellation, reply);
}

absl::Status Backend::ScanTable(const v1::TableScan& scan, const Cancellation& cancellation,
                                ReplyStream<v1::TableRows> reply) {
  ASSIGN_OR_RETURN(const std::unique_ptr<Tables> tables, OpenTables(scan.filter(), cancellation));
  return SendRows(*tables, scan, cancellation, reply);
}

}  // namespace tracectl
