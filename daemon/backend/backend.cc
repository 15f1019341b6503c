#include "daemon/backend/backend.h"

#include <algorithm>

#include "daemon/backend/job_end.h"
#include "daemon/query/events/listings.h"
#include "util/status_macros.h"

namespace tracectl {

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

}  // namespace tracectl
