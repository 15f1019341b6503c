#include "daemon/analysis/evidence.h"

#include <memory>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/time/clock.h"
#include "daemon/analysis/collect/collectors.h"
#include "daemon/analysis/collect/pace.h"
#include "daemon/analysis/collect/silence.h"
#include "daemon/analysis/collect/strip_index.h"
#include "daemon/query/describe.h"
#include "daemon/query/filter/selection.h"
#include "util/status_macros.h"

namespace tracectl {
namespace {

// Those with a live log, or one that was only just copied in.
void KeepFollowedRuns(const Selection& selection, std::vector<WorkerTracks>* workers) {
  const int64_t now_ns = absl::GetCurrentTimeNanos();
  absl::flat_hash_set<absl::string_view> followed;
  for (const Source* source : selection.sources()) {
    if (IsLive(source->info, now_ns) || IsGrowing(source->info)) followed.insert(source->info.run);
  }
  std::erase_if(*workers,
                [&](const WorkerTracks& own) { return !followed.contains(own.worker.run()); });
}

}  // namespace

absl::StatusOr<v1::Evidence> CollectEvidence(const Snapshot& snapshot,
                                             const v1::EvidenceRequest& request,
                                             const Cancellation& cancellation) {
  ASSIGN_OR_RETURN(const std::unique_ptr<Selection> selection,
                   Selection::Make(std::make_shared<Snapshot>(snapshot), request.filter()));
  const SelectedStrips strips(*selection);
  std::vector<WorkerTracks> workers = GatherWorkers(*selection);
  if (request.tails().live_only()) KeepFollowedRuns(*selection, &workers);
  if (request.has_tails() || request.phases() || request.has_samples()) {
    LimitToRecentSteps(workers, request.cluster_ranks());
  }
  const StripIndex index(workers, selection->range().end_ns);
  const JobEnds job_ends(workers);
  const Collection from{*selection, strips, workers, job_ends, cancellation};

  v1::Evidence evidence;
  if (request.spans()) {
    const bool only_the_end = (request.has_tails() || request.has_samples()) && !request.phases();
    CollectSpans(from, only_the_end ? kRecentSteps : SIZE_MAX, &evidence);
  }
  if (request.tallies().whole_steps()) {
    CollectStepTallies(from, request.tallies(), &evidence);
  } else if (request.has_tallies()) {
    CollectTallies(from, request.tallies(), &evidence);
  }
  if (request.call_trees()) CollectCallTrees(from, &evidence);
  if (request.has_gpus()) CollectGpus(from, request.gpus(), &evidence);
  if (request.has_memory()) CollectMemory(from, request.memory().holders(), &evidence);
  if (request.steps() || request.phases()) CollectSteps(from, request.phases(), &evidence);
  if (request.has_pace()) RETURN_IF_ERROR(CollectPace(from, request.pace(), evidence.add_paces()));
  if (request.has_tails()) CollectTails(from, &evidence);
  if (request.losses()) CollectLosses(from, &evidence);
  if (request.has_samples()) CollectSamples(from, request.samples().history(), &evidence);
  if (!request.profiles().empty()) CollectProfiles(from, request.profiles(), &evidence);
  RETURN_IF_ERROR(cancellation.Check());
  selection->ReportGaps(evidence.mutable_gaps());
  return evidence;
}

}  // namespace tracectl
