#include "daemon/analysis/measures/divergence.h"

#include <algorithm>
#include <cmath>

#include "daemon/analysis/measures/statistics.h"

namespace tracectl {

std::optional<size_t> FindNanOnset(std::span<const double> samples) {
  size_t onset = samples.size();
  while (onset > 0 && std::isnan(samples[onset - 1])) --onset;
  return onset < samples.size() ? std::optional(onset) : std::nullopt;
}

std::optional<Explosion> FindExplosion(std::span<const double> samples, double factor,
                                       size_t least_samples) {
  constexpr size_t kCalmSamples = 10;
  // The loss of a GAN or a policy swings far more than this when all is well.
  constexpr double kMostSwing = 1.5;
  if (samples.size() < kCalmSamples + least_samples) return std::nullopt;
  const auto median = [](std::span<const double> part) {
    return Median({part.begin(), part.end()});
  };
  const double after = median(samples.last(3));

  // The latest place from which the rest is high, and before which all was calm.
  double lowest = std::ranges::min(samples.last(least_samples));
  for (size_t onset = samples.size() - least_samples; onset >= kCalmSamples; --onset) {
    const std::span calm = samples.subspan(onset - kCalmSamples, kCalmSamples);
    lowest = std::min(lowest, samples[onset]);
    if (!(lowest > calm.back())) continue;  // As nearly always, and then no median is needed.
    const double before = median(calm);
    const auto is_usual = [&](double sample) {
      return sample > before / kMostSwing && sample < before * kMostSwing;
    };
    if (!std::ranges::all_of(calm, is_usual) || !(lowest > before * kMostSwing)) continue;
    // A spike falls from its start, and so does a new run in the same log.
    if (after < factor * before || after < 0.9 * samples[onset]) return std::nullopt;
    while (samples[onset - 1] > 1.1 * before && samples[onset - 1] < samples[onset]) --onset;
    return Explosion{onset, before};
  }
  return std::nullopt;
}

}  // namespace tracectl
