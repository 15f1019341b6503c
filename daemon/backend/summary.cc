#include "daemon/backend/backend.h"
#include "daemon/backend/job_end.h"
#include "daemon/query/events/listings.h"
#include "util/status_macros.h"

namespace tracectl {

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

}  // namespace tracectl
