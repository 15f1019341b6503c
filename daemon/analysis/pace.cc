#include "daemon/analysis/collect/pace.h"

#include <algorithm>
#include <tuple>
#include <utility>
#include <vector>

#include "daemon/analysis/answers.h"
#include "daemon/analysis/roster/workers.h"
#include "util/status_macros.h"

namespace tracectl {
namespace {

bool GpuLoadBefore(const v1::GpuLoad* a, const v1::GpuLoad* b) {
  if (WorkerBefore(a->worker(), b->worker())) return true;
  if (WorkerBefore(b->worker(), a->worker())) return false;
  return std::forward_as_tuple(a->gpu().size(), a->gpu()) <
         std::forward_as_tuple(b->gpu().size(), b->gpu());
}

}  // namespace

absl::StatusOr<v1::PaceResponse> AnswerPace(const v1::PaceRequest& request,
                                            EvidenceSource collect) {
  v1::EvidenceRequest wanted;
  *wanted.mutable_filter() = request.filter();
  *wanted.mutable_pace() = request;
  ASSIGN_OR_RETURN(const v1::Evidence evidence, collect(wanted));

  v1::PaceResponse response;
  for (const v1::PaceResponse& part : evidence.paces()) response.MergeFrom(part);
  std::vector<v1::StepTimes> offered(response.steps().begin(), response.steps().end());
  std::ranges::stable_sort(offered, OutlivesOrPrecedes);
  auto& steps = *response.mutable_steps();
  steps.Clear();
  for (v1::StepTimes& times : offered) {
    if (!RanWithAny(times, steps)) steps.Add(std::move(times));
  }
  std::sort(steps.pointer_begin(), steps.pointer_end(),
            [](auto* a, auto* b) { return a->extent().first_ns() < b->extent().first_ns(); });
  auto& gpus = *response.mutable_gpus();
  std::stable_sort(gpus.pointer_begin(), gpus.pointer_end(), GpuLoadBefore);
  *response.mutable_gaps() = evidence.gaps();
  return response;
}

}  // namespace tracectl
