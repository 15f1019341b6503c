#include "daemon/analysis/measures/tally.h"

#include <algorithm>
#include <utility>

#include "daemon/model/time.h"

namespace tracectl {

void TallySum::Add(const v1::Tally& tally) {
  for (int i = 0; i < tally.durs_ns_size(); ++i) durations_.Add(tally.durs_ns(i), tally.counts(i));
  gpu_work_ns_ = SaturatingAdd(gpu_work_ns_, tally.gpu_work_ns());
  AddRow(tally.row());
}

void TallySum::Add(const TallySum& other) {
  other.durations_.ForEach([&](int64_t dur_ns, uint64_t count) { durations_.Add(dur_ns, count); });
  gpu_work_ns_ = SaturatingAdd(gpu_work_ns_, other.gpu_work_ns_);
  AddRow(other.row_);
}

void TallySum::AddRow(const v1::StatsRow& row) {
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

int64_t SortValue(const v1::StatsRow& row, v1::StatsRequest::Order order) {
  switch (order) {
    case v1::StatsRequest::ORDER_SELF:
      return row.self_ns();
    case v1::StatsRequest::ORDER_COUNT:
      return row.count();
    case v1::StatsRequest::ORDER_MIN:
      return row.min_ns();
    case v1::StatsRequest::ORDER_P50:
      return row.p50_ns();
    case v1::StatsRequest::ORDER_P99:
      return row.p99_ns();
    case v1::StatsRequest::ORDER_MAX:
      return row.max_ns();
    case v1::StatsRequest::ORDER_GPU:
      return row.gpu_ns();
    default:
      return row.total_ns();
  }
}

TallyKeeper::TallyKeeper(const v1::EvidenceRequest::Tallies& request)
    : limit_(request.has_limit() ? request.limit() : SIZE_MAX), order_(request.order()) {}

bool TallyKeeper::ComesBefore(const Kept& a, const Kept& b) {
  return a.value != b.value ? a.value > b.value : a.place < b.place;
}

void TallyKeeper::Add(TallySum sum) {
  const bool by_keys = order_ == v1::StatsRequest::ORDER_KEYS || limit_ == SIZE_MAX;
  Kept next{by_keys ? 0 : SortValue(sum.Row(), order_), added_++, std::move(sum)};
  if (kept_.size() < limit_) {
    kept_.push_back(std::move(next));
    if (kept_.size() == limit_) std::ranges::make_heap(kept_, ComesBefore);
    return;
  }
  if (!kept_.empty() && ComesBefore(next, kept_.front())) {
    std::ranges::pop_heap(kept_, ComesBefore);
    std::swap(next, kept_.back());
    std::ranges::push_heap(kept_, ComesBefore);
  }
  rest_.Add(next.sum);
}

void TallyKeeper::Finish(v1::Evidence* evidence) {
  for (Kept& kept : kept_) *evidence->add_tallies() = std::exchange(kept.sum, {}).ToTally();
  if (added_ == kept_.size()) return;
  (*evidence->add_tallies() = rest_.ToTally()).set_folded(added_ - kept_.size());
}

TallySums SumByKey(const v1::Evidence& evidence) {
  TallySums sums;
  for (const v1::Tally& tally : evidence.tallies()) {
    if (tally.folded() == 0) sums[KeyOf(tally.row())].Add(tally);
  }
  return sums;
}

TallySum SumOfAll(const v1::Evidence& evidence) {
  TallySum sum;
  for (const v1::Tally& tally : evidence.tallies()) sum.Add(tally);
  return sum;
}

}  // namespace tracectl
