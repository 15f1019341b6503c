#include "daemon/analysis/collect/sample_history.h"

#include <algorithm>
#include <span>
#include <vector>

#include "daemon/analysis/measures/sample_times.h"
#include "daemon/analysis/measures/statistics.h"
#include "daemon/index/nesting.h"

namespace tracectl {
namespace {

class HistoryReader {
 public:
  HistoryReader(const SampledProcess& process, TimeRange range, v1::WorkerSamples* samples)
      : process_(process),
        range_(range),
        bins_(static_cast<int>((range.end_ns - range.begin_ns) / kSampleBinNs)),
        samples_(*samples) {}

  void Read() {
    samples_.set_first_bin(range_.begin_ns / kSampleBinNs);
    ReadActivity();
    ReadSteps();
    ReadMemory();
  }

 private:
  int BinOf(int64_t time_ns) const {
    return static_cast<int>((time_ns - range_.begin_ns) / kSampleBinNs);
  }

  // Calls `visit(bin, nanoseconds)` for each bin that `time` overlaps.
  void ForEachBin(TimeRange time, const auto& visit) const {
    const int64_t end_ns = std::min(time.end_ns, range_.end_ns);
    for (int64_t from_ns = std::max(time.begin_ns, range_.begin_ns); from_ns < end_ns;) {
      const int bin = BinOf(from_ns);
      const int64_t to_ns = std::min(end_ns, range_.begin_ns + (bin + 1) * kSampleBinNs);
      visit(bin, to_ns - from_ns);
      from_ns = to_ns;
    }
  }

  void LeaveOut(TimeRange time) {
    ForEachBin(time, [&](int bin, int64_t /*length_ns*/) {
      samples_.set_seen_ms(bin, 0);
      samples_.set_working_ms(bin, 0);
    });
  }

  void ReadActivity();
  void ReadSteps();
  bool HoldsAPause(std::span<const FoundEvent> steps, size_t index) const;
  void ReadMemory();

  const SampledProcess& process_;
  const TimeRange range_;
  const int bins_;
  v1::WorkerSamples& samples_;
};

void HistoryReader::ReadActivity() {
  constexpr int64_t kMillisecondNs = 1'000'000;
  std::vector<int64_t> seen_ns(bins_);
  std::vector<int64_t> working_ns(bins_);
  for (const FoundEvent& slice : process_.Events(Role::kRunning, range_)) {
    const Role role = LabelOf(slice).role;
    const bool works = role != Role::kWaiting && role != Role::kPausing;
    ForEachBin({slice.row.start_ns, SliceEnd(slice.row)}, [&](int bin, int64_t length_ns) {
      seen_ns[bin] += length_ns;
      if (works) working_ns[bin] += length_ns;
    });
  }
  for (int bin = 0; bin < bins_; ++bin) {
    samples_.add_seen_ms(seen_ns[bin] / kMillisecondNs);
    samples_.add_working_ms(working_ns[bin] / kMillisecondNs);
  }
}

// Whatever a job calls its evaluations and saves, they make one step far longer than the rest.
bool HistoryReader::HoldsAPause(std::span<const FoundEvent> steps, size_t index) const {
  constexpr size_t kNeighbours = 4;
  constexpr double kLeastRatio = 3;
  const auto length_ns = [&](const FoundEvent& step) {
    return std::min(SliceEnd(step.row), samples_.heard_ns()) - step.row.start_ns;
  };
  if (length_ns(steps[index]) < kSampleBinNs) return false;
  Series around_ns;
  for (size_t i = index - std::min(index, kNeighbours);
       i < std::min(index + kNeighbours + 1, steps.size()); ++i) {
    around_ns.push_back(length_ns(steps[i]));
  }
  return length_ns(steps[index]) > kLeastRatio * Median(around_ns);
}

void HistoryReader::ReadSteps() {
  const Extent starts = process_.StepStarts();
  if (starts.empty()) return;
  LeaveOut({.end_ns = starts.first_ns});
  const std::vector<FoundEvent> steps = process_.Events(Role::kStep, range_);
  if (steps.size() == 1) LeaveOut(range_);
  std::vector<int64_t> total_ns(bins_);
  std::vector<int64_t> counts(bins_);
  for (size_t i = 0; i < steps.size(); ++i) {
    const Row& step = steps[i].row;
    if (LabelOf(steps[i]).role != Role::kStep) continue;
    if (HoldsAPause(steps, i)) {
      LeaveOut({step.start_ns, SliceEnd(step)});
    } else if (range_.Contains(SliceEnd(step))) {
      total_ns[BinOf(SliceEnd(step))] += step.payload;
      ++counts[BinOf(SliceEnd(step))];
    }
  }
  for (int bin = 0; bin < bins_; ++bin) {
    samples_.add_step_us(total_ns[bin] / std::max<int64_t>(counts[bin], 1) / 1000);
  }
}

void HistoryReader::ReadMemory() {
  constexpr double kMostBytes = 1e18;
  const auto bytes = [&](const FoundEvent& sample) {
    return static_cast<int64_t>(std::clamp(sample.row.value(), 0.0, kMostBytes));
  };
  samples_.mutable_resident_kib()->Resize(bins_, 0);
  for (const FoundEvent& sample : process_.Events(Role::kResidentMemory, range_)) {
    const int bin = BinOf(sample.row.start_ns);
    const uint64_t kib = bytes(sample) / 1024;
    const uint64_t least = samples_.resident_kib(bin);
    if (least == 0 || kib < least) samples_.set_resident_kib(bin, kib);
  }
  for (const FoundEvent& sample :
       process_.Last(Role::kAvailableMemory, samples_.heard_ns() + 1, 1)) {
    samples_.set_available_bytes(bytes(sample));
  }
}

}  // namespace

void ReadSampleHistory(const SampledProcess& process, int64_t begin_ns,
                       v1::WorkerSamples* samples) {
  if (begin_ns < 0 || begin_ns >= samples->heard_ns()) return;
  const int64_t end_ns = samples->heard_ns() / kSampleBinNs * kSampleBinNs;
  begin_ns = std::max((begin_ns / kSampleBinNs + 1) * kSampleBinNs, end_ns - kSampleHistoryNs);
  if (begin_ns < end_ns) HistoryReader(process, {begin_ns, end_ns}, samples).Read();
}

}  // namespace tracectl
