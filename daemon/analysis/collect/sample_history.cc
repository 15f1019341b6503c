#include "daemon/analysis/collect/sample_history.h"

#include <algorithm>
#include <array>
#include <span>
#include <vector>

#include "daemon/analysis/measures/sample_times.h"
#include "daemon/analysis/measures/statistics.h"
#include "daemon/index/nesting.h"

namespace tracectl {
namespace {

// Looks a label up once for all of a strip's rows.
class RolesOfRows {
 public:
  Role Of(const SelectedStrip& strip, const Row& row) {
    Known& known = known_[row.label % known_.size()];
    if (known.segment != strip.segment || known.label != row.label) {
      known = {strip.segment, row.label, strip.segment->label(row.label).role};
    }
    return known.role;
  }

 private:
  struct Known {
    const Segment* segment = nullptr;
    uint32_t label = 0;
    Role role = Role::kNone;
  };
  std::array<Known, 32> known_;
};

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
  RolesOfRows roles_;
};

void HistoryReader::ReadActivity() {
  constexpr int64_t kMillisecondNs = 1'000'000;
  std::vector<int64_t> seen_ns(bins_);
  std::vector<int64_t> working_ns(bins_);
  process_.ForEachRows(Role::kRunning, range_, [&](const SelectedStrip& strip, auto rows) {
    for (const Row& row : rows) {
      const Role role = roles_.Of(strip, row);
      const int64_t works = role != Role::kWaiting && role != Role::kPausing ? 1 : 0;
      ForEachBin({row.start_ns, SliceEnd(row)}, [&](int bin, int64_t length_ns) {
        seen_ns[bin] += length_ns;
        working_ns[bin] += works * length_ns;
      });
    }
  });
  samples_.mutable_seen_ms()->Reserve(bins_);
  samples_.mutable_working_ms()->Reserve(bins_);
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
    if (roles_.Of(steps[i].strip, step) != Role::kStep) continue;
    if (HoldsAPause(steps, i)) {
      LeaveOut({step.start_ns, SliceEnd(step)});
    } else if (range_.Contains(SliceEnd(step))) {
      total_ns[BinOf(SliceEnd(step))] += step.payload;
      ++counts[BinOf(SliceEnd(step))];
    }
  }
  samples_.mutable_step_us()->Reserve(bins_);
  for (int bin = 0; bin < bins_; ++bin) {
    samples_.add_step_us(total_ns[bin] / std::max<int64_t>(counts[bin], 1) / 1000);
  }
}

void HistoryReader::ReadMemory() {
  constexpr double kMostBytes = 1e18;
  const auto bytes = [&](const Row& sample) {
    return static_cast<int64_t>(std::clamp(sample.value(), 0.0, kMostBytes));
  };
  samples_.mutable_resident_kib()->Resize(bins_, 0);
  process_.ForEachRows(Role::kResidentMemory, range_, [&](const SelectedStrip&, auto rows) {
    for (const Row& sample : rows) {
      uint64_t& least = samples_.mutable_resident_kib()->at(BinOf(sample.start_ns));
      const uint64_t kib = bytes(sample) / 1024;
      if (least == 0 || kib < least) least = kib;
    }
  });
  for (const FoundEvent& sample :
       process_.Last(Role::kAvailableMemory, samples_.heard_ns() + 1, 1)) {
    samples_.set_available_bytes(bytes(sample.row));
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
