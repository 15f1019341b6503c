#include "daemon/analysis/samples/leaks.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "absl/types/span.h"
#include "daemon/analysis/measures/sample_times.h"
#include "daemon/analysis/measures/statistics.h"

namespace tracectl {
namespace {

using v1::WorkerSamples;

// A window is cut into this many parts, of some bins each.
constexpr int kLeakParts = 8;
// 48 s, 2 minutes and 9.6 minutes. Caches and allocators fill at first too, but on all ranks alike,
// so only the longest window can tell that all of them leak.
constexpr int kBinsPerPart[] = {36, 8, 3};
constexpr int kMostBins = kSampleHistoryNs / kSampleBinNs;
constexpr double kLeastLeakedBytes = 100e6;
constexpr double kMostSecondsLeft = 24 * 3600;

// How the least memory in each part of a window changes.
struct Growth {
  double bytes_per_s = 0;
  bool steady = false;
};

// What a job takes before its first step is no leak. Where no steps are seen, it may be loading.
int BinsOfTraining(const WorkerSamples& samples) {
  const auto& steps_us = samples.step_us();
  if (steps_us.empty()) return samples.resident_kib_size() == kMostBins ? kMostBins : 0;
  const auto first = std::ranges::find_if(steps_us, [](uint64_t step_us) { return step_us > 0; });
  return static_cast<int>(steps_us.end() - first);
}

Growth MeasureGrowth(const WorkerSamples& samples, int bins_per_part) {
  if (BinsOfTraining(samples) < kLeakParts * bins_per_part) return {};
  const auto window = absl::MakeConstSpan(samples.resident_kib()).last(kLeakParts * bins_per_part);
  Series rises;
  double before = kAbsent;
  for (int part = 0; part < kLeakParts; ++part) {
    double least = kAbsent;
    for (const uint64_t kib : window.subspan(part * bins_per_part, bins_per_part)) {
      if (kib > 0) least = std::fmin(least, 1024.0 * kib);
    }
    if (!IsPresent(least)) return {};
    if (part > 0) rises.push_back(least - before);
    before = least;
  }
  const double rise = Median(rises);
  return {.bytes_per_s = rise / (bins_per_part * kSampleBinNs / 1e9),
          .steady = rise * kLeakParts >= kLeastLeakedBytes && std::ranges::min(rises) >= rise / 4};
}

struct Leaker {
  const WorkerSamples* samples = nullptr;
  double bytes_per_s = 0;
};

std::vector<Leaker> FindLeakers(const SampledJob& job, int bins_per_part) {
  std::vector<Leaker> leakers;
  Series rates;
  for (const SampledJob::Member& member : job.members) {
    const Growth growth = MeasureGrowth(*member.samples, bins_per_part);
    rates.push_back(growth.bytes_per_s);
    if (growth.steady && member.samples->position().ending() != "exit") {
      leakers.push_back({member.samples, growth.bytes_per_s});
    }
  }
  if (bins_per_part == kBinsPerPart[0]) return leakers;
  const double usual = Median(rates);
  std::erase_if(leakers, [&](const Leaker& leaker) { return leaker.bytes_per_s < 4 * usual; });
  return leakers;
}

std::optional<v1::Leak> DescribeLeak(const std::vector<Leaker>& leakers, int bins_per_part) {
  std::map<std::string, double> rates_by_host;
  for (const Leaker& leaker : leakers)
    rates_by_host[leaker.samples->worker().host()] += leaker.bytes_per_s;
  const auto seconds_left = [&](const Leaker& leaker) {
    const double bytes = leaker.samples->available_bytes();
    return bytes > 0 ? bytes / rates_by_host[leaker.samples->worker().host()] : HUGE_VAL;
  };
  const Leaker& worst = *std::ranges::min_element(leakers, {}, [&](const Leaker& leaker) {
    return std::pair(seconds_left(leaker), -leaker.bytes_per_s);
  });
  if (seconds_left(worst) > kMostSecondsLeft) return std::nullopt;
  const WorkerSamples& samples = *worst.samples;
  v1::Leak leak;
  for (const Leaker& leaker : leakers) *leak.add_workers() = leaker.samples->worker();
  leak.set_bytes_per_s(worst.bytes_per_s);
  leak.set_resident_bytes(static_cast<int64_t>(std::ranges::max(samples.resident_kib())) * 1024);
  leak.set_available_bytes(samples.available_bytes());
  leak.set_time_left_ns(seconds_left(worst) * 1e9);
  leak.mutable_spot()->set_dur_ns(kSampleBinNs * kLeakParts * bins_per_part);
  leak.mutable_spot()->set_start_ns(samples.heard_ns() - leak.spot().dur_ns());
  return leak;
}

}  // namespace

std::optional<v1::Leak> FindLeak(const SampledJob& job) {
  for (const int bins_per_part : kBinsPerPart) {
    const std::vector<Leaker> leakers = FindLeakers(job, bins_per_part);
    if (!leakers.empty()) return DescribeLeak(leakers, bins_per_part);
  }
  return std::nullopt;
}

}  // namespace tracectl
