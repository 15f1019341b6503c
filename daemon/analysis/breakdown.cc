#include <algorithm>
#include <set>
#include <string>
#include <tuple>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "daemon/analysis/answers.h"
#include "daemon/analysis/workers.h"
#include "daemon/model/time.h"
#include "util/status_macros.h"
#include "util/text/units.h"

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

std::string DescribeBreakdown(const v1::BreakdownResponse& response) {
  if (response.rows().empty()) return "No GPU work: there is no kernel, copy or memset.";
  std::set<std::tuple<std::string, std::string, std::string>> gpus;
  for (const v1::BreakdownRow& row : response.rows()) {
    gpus.emplace(row.worker().run(), row.worker().name(), row.gpu());
  }
  const v1::GpuTime& all = response.all();
  const auto percent = [](int64_t part_ns, int64_t whole_ns) {
    return absl::StrFormat("%.0f%%", 100.0 * part_ns / std::max<int64_t>(whole_ns, 1));
  };
  std::string text = absl::StrCat(
      CountOf(gpus.size(), "GPU"), " computed for ", percent(all.compute_ns(), all.span_ns()),
      " of the time and idled for ", percent(all.idle_ns(), all.span_ns()), ".");
  if (all.comm_ns() > 0) {
    absl::StrAppend(&text, " Communication took ", percent(all.comm_ns(), all.span_ns()),
                    ", and compute hid ", percent(all.overlap_ns(), all.comm_ns()), " of that.");
  }
  if (std::ranges::any_of(response.rows(), &v1::BreakdownRow::has_step)) {
    absl::StrAppend(&text, " Idling between steps is left out.");
  }
  return text;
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
  ASSIGN_OR_RETURN(v1::Evidence evidence, collect(wanted));

  v1::BreakdownResponse response;
  auto& rows = *response.mutable_rows() = std::move(*evidence.mutable_gpus());
  std::stable_sort(rows.pointer_begin(), rows.pointer_end(), BreakdownRowBefore);
  for (const v1::BreakdownRow& row : rows) AddGpuTime(row.time(), response.mutable_all());

  auto& idle_gaps = *response.mutable_idle_gaps() = std::move(*evidence.mutable_idle_gaps());
  std::stable_sort(idle_gaps.pointer_begin(), idle_gaps.pointer_end(),
                   [](auto* a, auto* b) { return a->spot().dur_ns() > b->spot().dur_ns(); });
  while (std::cmp_greater(idle_gaps.size(), request.idle_gaps())) idle_gaps.RemoveLast();
  response.set_finding(DescribeBreakdown(response));
  *response.mutable_gaps() = evidence.gaps();
  return response;
}

}  // namespace tracectl
