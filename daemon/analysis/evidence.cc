#include "daemon/analysis/evidence.h"

#include <memory>
#include <vector>

#include "daemon/analysis/collect/collectors.h"
#include "daemon/query/filter/selection.h"
#include "util/status_macros.h"

namespace tracectl {

absl::StatusOr<v1::Evidence> CollectEvidence(const Snapshot& snapshot,
                                             const v1::EvidenceRequest& request,
                                             const Cancellation& cancellation) {
  ASSIGN_OR_RETURN(const std::unique_ptr<Selection> selection,
                   Selection::Make(std::make_shared<Snapshot>(snapshot), request.filter()));
  const SelectedStrips strips(*selection);
  const std::vector<WorkerTracks> workers = GatherWorkers(*selection);
  const Collection from{*selection, strips, workers, cancellation};

  v1::Evidence evidence;
  if (request.has_tallies()) CollectTallies(from, request.tallies(), &evidence);
  if (request.has_gpus()) CollectGpus(from, request.gpus(), &evidence);
  if (request.steps() || request.phases()) CollectSteps(from, request.phases(), &evidence);
  if (request.has_tails()) CollectTails(from, request.tails(), &evidence);
  if (request.losses()) CollectLosses(from, &evidence);
  RETURN_IF_ERROR(cancellation.Check());
  selection->ReportGaps(evidence.mutable_gaps());
  return evidence;
}

}  // namespace tracectl
