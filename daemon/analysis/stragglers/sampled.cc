// Ranks keep step, so the one that holds them back is the one that waits least.

#include "daemon/analysis/stragglers/sampled.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "daemon/analysis/measures/sample_times.h"
#include "daemon/analysis/measures/statistics.h"
#include "daemon/analysis/stragglers/excess.h"
#include "daemon/analysis/stragglers/slowdown.h"

namespace tracectl {
namespace {

using v1::WorkerSamples;

// Time is judged in rounds: this many bins, or more if it takes that for a step to end.
constexpr size_t kLeastBinsPerRound = 2;
constexpr size_t kLeastRounds = 4;
// The share of the time by which a rank must work more than its peers, over that many rounds. Less
// will do over a longer time, down to the second.
constexpr double kLeastBriefExcess = 0.3;
constexpr double kLeastLastingExcess = 0.1;

// Some rounds in which one rank worked more than its peers.
struct Lag {
  size_t member = 0;
  size_t first = 0;
  size_t end = 0;
  double excess = 0;
  // Earlier rounds show how long steps took without it.
  bool has_onset = false;
};

// The rounds whose mean lies most deviations above 0. One wild round cannot make them.
std::pair<size_t, size_t> LikeliestRounds(const Series& excess) {
  constexpr double kMostPerRound = 0.5;
  Series sums = {0};
  for (const double value : excess) {
    sums.push_back(sums.back() + (IsPresent(value) ? std::min(value, kMostPerRound) : 0));
  }
  std::pair<size_t, size_t> best = {0, kLeastRounds};
  double best_score = 0;
  for (size_t length = kLeastRounds; length < sums.size(); ++length) {
    const double scale = 1 / std::sqrt(length);
    for (size_t end = length; end < sums.size(); ++end) {
      const double score = (sums[end] - sums[end - length]) * scale;
      if (score <= best_score) continue;
      best_score = score;
      best = {end - length, end};
    }
  }
  return best;
}

class SampleComparison {
 public:
  explicit SampleComparison(const SampledJob& job) : job_(job) {
    FindRounds();
    MeasureRounds();
  }

  std::optional<v1::StragglerReport> Report() const;

 private:
  const WorkerSamples& SamplesOf(size_t member) const { return *job_.members[member].samples; }
  // A member's entry for `bin`, or 0.
  template <typename Column>
  static double At(const WorkerSamples& samples, const Column& column, int64_t bin) {
    const int64_t index = bin - samples.first_bin();
    return index >= 0 && index < column.size() ? column[index] : 0;
  }

  bool DoMostStand(int64_t bin) const;
  void FindRounds();
  void MeasureRounds();
  std::optional<Lag> FindLag(size_t member) const;
  std::vector<Lag> FindLags(v1::Comparison* compared) const;
  v1::Spot SpotOf(size_t first, size_t end) const;
  v1::Straggler DescribeLag(const Lag& lag) const;
  std::optional<v1::Slowdown> FindOngoingSlowdown() const;

  const SampledJob& job_;
  size_t witness_ = 0;                        // The member whose bins and steps stand for all.
  std::vector<std::vector<int64_t>> rounds_;  // The bins of each, in order.
  Series step_ns_;                            // By round; absent if no steps are seen.
  std::vector<Series> working_;               // The share of the time, by member and round.
  std::vector<Series> excess_;                // That, less the median member's.
  double noise_ = 0;                          // The deviation of a usual member's excess.
};

bool SampleComparison::DoMostStand(int64_t bin) const {
  constexpr double kLeastWorkingShare = 0.03;
  const auto stands = [&](const SampledJob::Member& member) {
    const WorkerSamples& own = *member.samples;
    const double seen_ms = At(own, own.seen_ms(), bin);
    return seen_ms > 0 && At(own, own.working_ms(), bin) < kLeastWorkingShare * seen_ms;
  };
  return 2 * std::ranges::count_if(job_.members, stands) >= std::ssize(job_.members);
}

// From the latest back, so that the last round is a whole one.
void SampleComparison::FindRounds() {
  const auto seen_ms = [](const SampledJob::Member& member) {
    const auto& column = member.samples->seen_ms();
    return std::accumulate(column.begin(), column.end(), int64_t{0});
  };
  witness_ = std::ranges::max_element(job_.members, {}, seen_ms) - job_.members.begin();
  const WorkerSamples& witness = SamplesOf(witness_);
  const bool has_steps = !witness.step_us().empty();
  std::vector<int64_t> bins;
  Series steps_us;
  for (int64_t bin = witness.first_bin() + witness.seen_ms_size(); bin-- > witness.first_bin();) {
    if (At(witness, witness.seen_ms(), bin) == 0) continue;
    // Without steps to go by, a rank that works alone shows in that the others do nothing at all.
    if (!has_steps && (DoMostStand(bin - 1) || DoMostStand(bin) || DoMostStand(bin + 1))) continue;
    bins.insert(bins.begin(), bin);
    if (const double step_us = At(witness, witness.step_us(), bin)) steps_us.push_back(step_us);
    if (bins.size() < kLeastBinsPerRound || (has_steps && steps_us.empty())) continue;
    rounds_.push_back(std::exchange(bins, {}));
    step_ns_.push_back(1000 * Median(std::exchange(steps_us, {})));
  }
  std::ranges::reverse(rounds_);
  std::ranges::reverse(step_ns_);
}

void SampleComparison::MeasureRounds() {
  working_.assign(job_.members.size(), Series(rounds_.size()));
  excess_ = working_;
  Series shares(job_.members.size());
  for (size_t round = 0; round < rounds_.size(); ++round) {
    for (size_t member = 0; member < shares.size(); ++member) {
      const WorkerSamples& own = SamplesOf(member);
      double seen_ms = 0;
      double working_ms = 0;
      for (const int64_t bin : rounds_[round]) {
        seen_ms += At(own, own.seen_ms(), bin);
        working_ms += At(own, own.working_ms(), bin);
      }
      shares[member] = working_[member][round] = seen_ms > 0 ? working_ms / seen_ms : kAbsent;
    }
    const double usual = Median(shares);
    for (size_t member = 0; member < shares.size(); ++member) {
      excess_[member][round] = shares[member] - usual;
    }
  }
  Series jitters;
  for (const Series& excess : excess_) jitters.push_back(Jitter(excess));
  noise_ = Median(std::move(jitters));
}

std::optional<Lag> SampleComparison::FindLag(size_t member) const {
  constexpr size_t kLeastRoundsBefore = 3;
  const Series& excess = excess_[member];
  const auto stands_out = [](double value) { return value >= kLeastLastingExcess; };
  if (std::cmp_less(std::ranges::count_if(excess, stands_out), kLeastRounds - 1))
    return std::nullopt;
  const auto [first, end] = LikeliestRounds(excess);
  Lag lag{member, first, end, MedianOf(excess, first, end)};
  const double seen = std::count_if(excess.begin() + first, excess.begin() + end, IsPresent);
  // Among more ranks, chance takes one further.
  const double deviations = 3 + std::sqrt(2 * std::log(job_.members.size()));
  const double needed = std::max(kLeastBriefExcess * std::sqrt(kLeastRounds), deviations * noise_);
  if (seen < kLeastRounds || lag.excess < std::max(kLeastLastingExcess, needed / std::sqrt(seen))) {
    return std::nullopt;
  }
  const auto lags_in = [&](size_t from, size_t to) {
    return MedianOf(excess, from, to) > lag.excess / 2;
  };
  if (lags_in(0, first)) lag.first = 0;
  if (lags_in(end, excess.size())) lag.end = excess.size();

  // A rank may work more and yet delay nobody, if all wait for their GPUs or for the network.
  const double before_ns = MedianOf(step_ns_, 0, lag.first);
  const double during_ns = MedianOf(step_ns_, lag.first, lag.end);
  lag.has_onset = lag.first >= kLeastRoundsBefore && IsPresent(before_ns);
  const bool delays = lag.has_onset ? during_ns - before_ns >= lag.excess * during_ns / 3
                                    : MedianOf(working_[member], lag.first, lag.end) >= 0.5;
  return delays ? std::optional(lag) : std::nullopt;
}

// Ranks that were always slower, in the pattern of a pipeline stage, get a note instead.
std::vector<Lag> SampleComparison::FindLags(v1::Comparison* compared) const {
  std::vector<Lag> lags;
  std::vector<size_t> always_slow;
  for (size_t member = 0; member < job_.members.size(); ++member) {
    const std::optional<Lag> lag = FindLag(member);
    if (lag) lags.push_back(*lag);
    if (lag && !lag->has_onset) always_slow.push_back(member);
  }
  const std::vector<size_t> stage = InWholeStages(always_slow, job_.members.size());
  for (const size_t member : stage) *compared->add_heavy_stage() = SamplesOf(member).worker();
  std::erase_if(lags,
                [&](const Lag& lag) { return std::ranges::binary_search(stage, lag.member); });
  return lags;
}

v1::Spot SampleComparison::SpotOf(size_t first, size_t end) const {
  v1::Spot spot;
  spot.set_start_ns(rounds_[first].front() * kSampleBinNs);
  spot.set_dur_ns((rounds_[end - 1].back() + 1) * kSampleBinNs - spot.start_ns());
  return spot;
}

v1::Straggler SampleComparison::DescribeLag(const Lag& lag) const {
  v1::Straggler row;
  *row.mutable_worker() = SamplesOf(lag.member).worker();
  *row.mutable_spot() = SpotOf(lag.first, lag.end);
  row.mutable_spot()->set_track_key(SamplesOf(lag.member).position().spot().track_key());
  double bins = 0;
  for (size_t round = lag.first; round < lag.end; ++round) bins += rounds_[round].size();
  row.set_lost_ns(lag.excess * bins * kSampleBinNs);
  const double step_ns = MedianOf(step_ns_, lag.first, lag.end);
  if (IsPresent(step_ns)) {
    row.set_delay_ns(lag.excess * step_ns);
    row.set_slow_steps(std::llround(bins * kSampleBinNs / step_ns));
  }
  const auto peer = std::ranges::min_element(excess_, {}, [&](const Series& excess) {
    const double usual = MedianOf(excess, lag.first, lag.end);
    return IsPresent(usual) ? std::abs(usual) : HUGE_VAL;
  });
  *row.mutable_peer() = SamplesOf(peer - excess_.begin()).worker();
  return row;
}

std::optional<v1::Slowdown> SampleComparison::FindOngoingSlowdown() const {
  if (!IsPresent(step_ns_.front())) return std::nullopt;
  const std::optional<Rise> rise = FindRise(step_ns_);
  if (!rise || step_ns_.back() < std::midpoint(rise->before_ns, rise->after_ns))
    return std::nullopt;
  v1::Slowdown slowdown;
  slowdown.set_before_ns(rise->before_ns);
  slowdown.set_after_ns(rise->after_ns);
  *slowdown.mutable_witness() = SamplesOf(witness_).worker();
  *slowdown.mutable_before() = SpotOf(0, rise->first);
  *slowdown.mutable_spot() = SpotOf(rise->first, rise->end);
  return slowdown;
}

std::optional<v1::StragglerReport> SampleComparison::Report() const {
  if (rounds_.size() < kLeastRounds) return std::nullopt;
  v1::StragglerReport report;
  report.set_run(SamplesOf(0).worker().run());
  v1::Comparison& compared = *report.mutable_compared();
  compared.set_workers(job_.members.size());
  compared.set_sampled_ns(SpotOf(0, rounds_.size()).dur_ns());
  compared.mutable_missing_ranks()->Assign(job_.missing_ranks.begin(), job_.missing_ranks.end());
  if (job_.members.size() == 1) *compared.mutable_only_worker() = SamplesOf(0).worker();
  for (const Lag& lag : FindLags(&compared)) *report.add_stragglers() = DescribeLag(lag);
  std::stable_sort(report.mutable_stragglers()->pointer_begin(),
                   report.mutable_stragglers()->pointer_end(),
                   [](auto* a, auto* b) { return a->lost_ns() > b->lost_ns(); });
  if (auto slowdown = FindOngoingSlowdown()) *report.mutable_slowdown() = *std::move(slowdown);
  return report;
}

}  // namespace

std::optional<v1::StragglerReport> CompareSamples(const SampledJob& job) {
  return job.members.empty() ? std::nullopt : SampleComparison(job).Report();
}

}  // namespace tracectl
