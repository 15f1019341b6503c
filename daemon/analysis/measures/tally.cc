#include "daemon/analysis/measures/tally.h"

#include <algorithm>
#include <utility>

#include "daemon/model/time.h"

namespace tracectl {

void TallySum::Add(const v1::Tally& tally) {
  for (int i = 0; i < tally.durs_ns_size(); ++i) durations_.Add(tally.durs_ns(i), tally.counts(i));
  gpu_work_ns_ = SaturatingAdd(gpu_work_ns_, tally.gpu_work_ns());
  const v1::StatsRow& row = tally.row();
  if (std::exchange(empty_, false)) {
    row_ = row;
    return;
  }
  row_.set_count(row_.count() + row.count());
  row_.set_total_ns(SaturatingAdd(row_.total_ns(), row.total_ns()));
  row_.set_self_ns(SaturatingAdd(row_.self_ns(), row.self_ns()));
  row_.set_gpu_ns(SaturatingAdd(row_.gpu_ns(), row.gpu_ns()));
  row_.set_backward_gpu_ns(SaturatingAdd(row_.backward_gpu_ns(), row.backward_gpu_ns()));
  row_.set_flops(row_.flops() + row.flops());
  row_.set_flops_gpu_ns(SaturatingAdd(row_.flops_gpu_ns(), row.flops_gpu_ns()));
  row_.set_min_ns(std::min(row_.min_ns(), row.min_ns()));
  if (row.max_ns() > row_.max_ns()) {
    row_.set_max_ns(row.max_ns());
    *row_.mutable_longest() = row.longest();
  }
}

v1::StatsRow TallySum::Row() const {
  v1::StatsRow row = row_;
  row.set_p50_ns(std::clamp(durations_.Percentile(50), row.min_ns(), row.max_ns()));
  row.set_p99_ns(std::clamp(durations_.Percentile(99), row.min_ns(), row.max_ns()));
  return row;
}

v1::Tally TallySum::ToTally() const {
  v1::Tally tally;
  *tally.mutable_row() = row_;
  tally.set_gpu_work_ns(gpu_work_ns_);
  AddDurations(durations_, &tally);
  return tally;
}

void AddDurations(const DurationHistogram& durations, v1::Tally* tally) {
  durations.ForEach([&](int64_t dur_ns, uint64_t count) {
    tally->add_durs_ns(dur_ns);
    tally->add_counts(count);
  });
}

bool GroupsBy(const v1::EvidenceRequest::Tallies& request, v1::StatsRequest::Key key) {
  if (request.keys().empty() && request.arg_keys().empty())
    return key == v1::StatsRequest::KEY_NAME;
  return std::ranges::count(request.keys(), key) > 0;
}

TallyKey KeyOf(const v1::StatsRow& row) {
  return {row.attempt(),
          row.has_step() ? std::optional(row.step()) : std::nullopt,
          row.has_rank() ? std::optional(row.rank()) : std::nullopt,
          row.track(),
          row.label().name(),
          row.label().category(),
          {row.arg_values().begin(), row.arg_values().end()}};
}

TallySums SumByKey(const v1::Evidence& evidence) {
  TallySums sums;
  for (const v1::Tally& tally : evidence.tallies()) sums[KeyOf(tally.row())].Add(tally);
  return sums;
}

TallySum SumOfAll(const v1::Evidence& evidence) {
  TallySum sum;
  for (const v1::Tally& tally : evidence.tallies()) sum.Add(tally);
  return sum;
}

}  // namespace tracectl
