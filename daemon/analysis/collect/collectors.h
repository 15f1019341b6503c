#pragma once

#include <span>

#include "absl/functional/function_ref.h"
#include "daemon/analysis/collect/restarts.h"
#include "daemon/analysis/collect/workers.h"
#include "daemon/query/filter/selection.h"
#include "daemon/store/segment/detail_reader.h"
#include "tracectl/v1/evidence.pb.h"
#include "util/cancellation.h"

namespace tracectl {

// How far back the judging of a stall looks, which bounds its cost however long the job has run.
inline constexpr size_t kRecentSteps = 4096;

// What every collector works from. One that is cancelled just stops.
struct Collection {
  const Selection& selection;
  const SelectedStrips& strips;
  std::span<const WorkerTracks> workers;
  const JobEnds& job_ends;
  const Cancellation& cancellation;
  mutable SharedDetails shared_details;
};

// Each adds one kind of evidence, as proto/tracectl/v1/evidence.proto describes it.
void CollectTallies(const Collection& from, const v1::EvidenceRequest::Tallies& request,
                    v1::Evidence* evidence);
void CollectStepTallies(const Collection& from, const v1::EvidenceRequest::Tallies& request,
                        v1::Evidence* evidence);
void CollectCallTrees(const Collection& from, v1::Evidence* evidence);
void CollectGpus(const Collection& from, const v1::EvidenceRequest::Gpus& request,
                 v1::Evidence* evidence);
void CollectMemory(const Collection& from, size_t holders, v1::Evidence* evidence);
void CollectSteps(const Collection& from, bool with_phases, v1::Evidence* evidence);
void CollectTails(const Collection& from, v1::Evidence* evidence);
void CollectLosses(const Collection& from, v1::Evidence* evidence);
void CollectSamples(const Collection& from, bool with_history, v1::Evidence* evidence);
void CollectProfiles(const Collection& from,
                     const google::protobuf::RepeatedPtrField<v1::Profile>& wanted,
                     v1::Evidence* evidence);
// Looks at no more than the last `most_steps` of each worker.
void CollectSpans(const Collection& from, size_t most_steps, v1::Evidence* evidence);

// Calls `collect(worker, Evidence*)` for each worker, on all cores, and adds the results in order.
void CollectFromEachWorker(const Collection& from,
                           absl::FunctionRef<void(const WorkerTracks&, v1::Evidence*)> collect,
                           v1::Evidence* evidence);

}  // namespace tracectl
