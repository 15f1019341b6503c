#include "daemon/backend/backend.h"
#include "util/status_macros.h"

namespace tracectl {

absl::StatusOr<v1::SummaryResponse> Backend::Summary(const v1::SummaryRequest& request,
                                                     const Cancellation& cancellation) {
  v1::ListRunsRequest runs_request;
  *runs_request.mutable_filter() = request.filter();
  ASSIGN_OR_RETURN(const auto runs, ListRuns(runs_request, cancellation));
  v1::ListSourcesRequest sources_request;
  *sources_request.mutable_filter() = request.filter();
  ASSIGN_OR_RETURN(const auto sources, ListSources(sources_request, cancellation));
  return AnswerSummary(request, runs, sources, EvidenceOf{this, cancellation});
}

}  // namespace tracectl
