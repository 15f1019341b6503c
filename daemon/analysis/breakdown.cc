#include <algorithm>
#include <string>
#include <tuple>
#include <utility>

#include "absl/strings/str_cat.h"
#include "daemon/analysis/answers.h"
#include "daemon/analysis/roster/workers.h"
#include "daemon/model/time.h"
#include "present/wording/findings.h"
#include "util/status_macros.h"

namespace tracectl {
namespace {

constexpr uint32_t kMostIdleGaps = 1000;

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

}  // namespace

absl::StatusOr<v1::BreakdownResponse> AnswerBreakdown(const v1::BreakdownRequest& request,
                                                      EvidenceSource collect) {
  if (request.idle_gaps() > kMostIdleGaps) {
    return absl::InvalidArgumentError(absl::StrCat("idle_gaps may be at most ", kMostIdleGaps));
  }
  v1::EvidenceRequest wanted;
  *wanted.mutable_filter() = request.filter();
  wanted.mutable_gpus()->set_by_step(request.by_step());
  wanted.mutable_gpus()->set_idle_gaps(request.idle_gaps());
  ASSIGN_OR_RETURN(RosteredEvidence rostered, CollectWithRoster(wanted, collect));
  v1::Evidence& evidence = rostered.evidence;

  v1::BreakdownResponse response;
  auto& rows = *response.mutable_rows() = std::move(*evidence.mutable_gpus());
  std::stable_sort(rows.pointer_begin(), rows.pointer_end(), BreakdownRowBefore);
  for (const v1::BreakdownRow& row : rows) AddGpuTime(row.time(), response.mutable_all());

  auto& idle_gaps = *response.mutable_idle_gaps() = std::move(*evidence.mutable_idle_gaps());
  std::stable_sort(idle_gaps.pointer_begin(), idle_gaps.pointer_end(),
                   [](auto* a, auto* b) { return a->spot().dur_ns() > b->spot().dur_ns(); });
  while (std::cmp_greater(idle_gaps.size(), request.idle_gaps())) idle_gaps.RemoveLast();
  AddWording(&response);
  *response.mutable_gaps() = evidence.gaps();
  return response;
}

}  // namespace tracectl
