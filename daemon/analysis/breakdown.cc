#include <algorithm>
#include <map>
#include <string>
#include <tuple>
#include <utility>

#include "absl/strings/str_cat.h"
#include "daemon/analysis/answers.h"
#include "daemon/analysis/collective_waits.h"
#include "daemon/analysis/measures/call_sites.h"
#include "daemon/analysis/measures/worker_shares.h"
#include "daemon/analysis/roster/workers.h"
#include "daemon/model/time.h"
#include "present/wording/findings.h"
#include "util/status_macros.h"

namespace tracectl {
namespace {

constexpr uint32_t kMostIdleGaps = 1000;
constexpr size_t kMostSitesOfCause = 20;

void AddGpuTime(const v1::GpuTime& time, v1::GpuTime* sum) {
  sum->set_span_ns(SaturatingAdd(sum->span_ns(), time.span_ns()));
  sum->set_idle_ns(SaturatingAdd(sum->idle_ns(), time.idle_ns()));
  sum->set_compute_ns(SaturatingAdd(sum->compute_ns(), time.compute_ns()));
  sum->set_comm_ns(SaturatingAdd(sum->comm_ns(), time.comm_ns()));
  sum->set_overlap_ns(SaturatingAdd(sum->overlap_ns(), time.overlap_ns()));
  sum->set_memory_ns(SaturatingAdd(sum->memory_ns(), time.memory_ns()));
}

bool BreakdownRowBefore(const v1::BreakdownRow* a, const v1::BreakdownRow* b) {
  if (WorkerBefore(a->worker(), b->worker())) return true;
  if (WorkerBefore(b->worker(), a->worker())) return false;
  // By length first, so that GPU 10 follows GPU 9.
  return std::forward_as_tuple(a->gpu().size(), a->gpu(), a->spot().start_ns()) <
         std::forward_as_tuple(b->gpu().size(), b->gpu(), b->spot().start_ns());
}

int64_t LostNs(const v1::IdleCause& cause) {
  return SaturatingAdd(cause.idle_ns(), cause.in_collectives_ns());
}

// One cause, over all GPUs.
class IdleCauseSum {
 public:
  void Add(const v1::IdleCause& of_gpu) {
    cause_.set_idle_ns(SaturatingAdd(cause_.idle_ns(), of_gpu.idle_ns()));
    idlers_.Add(of_gpu.worker(), of_gpu.idle_ns());
    if (of_gpu.spot().dur_ns() > cause_.spot().dur_ns()) *cause_.mutable_spot() = of_gpu.spot();
    for (const v1::CallSite& site : of_gpu.sites()) sites_.Add(site);
  }

  // Waiting comes first in a call, and so does the work that hides part of it.
  void AddWait(const CollectiveCall& call) {
    const int64_t wait_ns = call.wait_ns.value_or(0) - (call.dur_ns() - call.exposed_ns());
    if (wait_ns <= 0) return;
    cause_.set_in_collectives_ns(SaturatingAdd(cause_.in_collectives_ns(), wait_ns));
    idlers_.Add(call.of->worker(), wait_ns);
    awaited_.Add(*call.last, wait_ns);
    if (call.dur_ns() > cause_.spot().dur_ns()) *cause_.mutable_spot() = call.spot();
  }

  v1::IdleCause Finish(v1::IdleCause::Kind kind, bool several_workers) && {
    cause_.set_kind(kind);
    if (several_workers && idlers_.Main() != nullptr) *cause_.mutable_worker() = *idlers_.Main();
    if (awaited_.Main() != nullptr) *cause_.mutable_awaited() = *awaited_.Main();
    *cause_.mutable_sites() = sites_.Largest(kMostSitesOfCause);
    return std::move(cause_);
  }

 private:
  v1::IdleCause cause_;
  WorkerShares idlers_;
  WorkerShares awaited_;
  CallSiteSums sites_;
};

void AddIdleCauses(const RosteredEvidence& rostered, v1::BreakdownResponse* response) {
  std::map<v1::IdleCause::Kind, IdleCauseSum> sums;
  for (const v1::IdleCause& cause : rostered.evidence.idle_causes()) sums[cause.kind()].Add(cause);
  ForEachCollectiveCall(rostered, [&](const CollectiveCall& call) {
    if (!call.of->gpu().empty()) sums[v1::IdleCause::KIND_RANKS].AddWait(call);
  });
  const auto& rows = response->rows();
  const bool several_workers =
      !rows.empty() && WorkerBefore(rows.begin()->worker(), rows.rbegin()->worker());
  auto& causes = *response->mutable_idle_causes();
  for (auto& [kind, sum] : sums) {
    v1::IdleCause cause = std::move(sum).Finish(kind, several_workers);
    if (LostNs(cause) > 0) *causes.Add() = std::move(cause);
  }
  std::stable_sort(causes.pointer_begin(), causes.pointer_end(),
                   [](auto* a, auto* b) { return LostNs(*a) > LostNs(*b); });
}

}  // namespace

v1::EvidenceRequest::Gpus EvidenceFor(const v1::BreakdownRequest& request) {
  const v1::Filter& filter = request.filter();
  // Work that is left out would leave gaps that have no cause.
  const bool all_work = filter.names().empty() && filter.categories().empty() &&
                        filter.tracks().empty() && !filter.has_min_dur_ns();
  v1::EvidenceRequest::Gpus wanted;
  wanted.set_by_step(request.by_step());
  wanted.set_idle_gaps(request.idle_gaps());
  wanted.set_idle_causes(all_work && !request.by_step());
  wanted.set_collectives(wanted.idle_causes());
  return wanted;
}

v1::BreakdownResponse ConcludeBreakdown(const v1::BreakdownRequest& request,
                                        const RosteredEvidence& rostered) {
  v1::BreakdownResponse response;
  auto& rows = *response.mutable_rows() = rostered.evidence.gpus();
  std::stable_sort(rows.pointer_begin(), rows.pointer_end(), BreakdownRowBefore);
  for (const v1::BreakdownRow& row : rows) AddGpuTime(row.time(), response.mutable_all());

  auto& idle_gaps = *response.mutable_idle_gaps() = rostered.evidence.idle_gaps();
  std::stable_sort(idle_gaps.pointer_begin(), idle_gaps.pointer_end(),
                   [](auto* a, auto* b) { return a->spot().dur_ns() > b->spot().dur_ns(); });
  while (std::cmp_greater(idle_gaps.size(), request.idle_gaps())) idle_gaps.RemoveLast();
  AddIdleCauses(rostered, &response);
  AddWording(&response);
  return response;
}

absl::StatusOr<v1::BreakdownResponse> AnswerBreakdown(const v1::BreakdownRequest& request,
                                                      EvidenceSource collect) {
  if (request.idle_gaps() > kMostIdleGaps) {
    return absl::InvalidArgumentError(absl::StrCat("idle_gaps may be at most ", kMostIdleGaps));
  }
  v1::EvidenceRequest wanted;
  *wanted.mutable_filter() = request.filter();
  *wanted.mutable_gpus() = EvidenceFor(request);
  ASSIGN_OR_RETURN(const RosteredEvidence rostered, CollectWithRoster(wanted, collect));
  v1::BreakdownResponse response = ConcludeBreakdown(request, rostered);
  *response.mutable_gaps() = rostered.evidence.gaps();
  return response;
}

}  // namespace tracectl
