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
  const auto median = [](std::span<const double> part) { return Median({part.begin(), part.end()}); };
  const double after = median(samples.last(least_samples));
  if (!(after > 0)) return std::nullopt;

  // Back over the high samples, and then down the slope that led to them.
  size_t high = samples.size();
  while (high > 0 && samples[high - 1] > after / std::sqrt(factor)) --high;
  size_t onset = high;
  const auto calm = [&] { return samples.subspan(onset - kCalmSamples, kCalmSamples); };
  while (onset > kCalmSamples && samples[onset - 1] > 1.1 * median(calm()) &&
         samples[onset - 1] < samples[std::min(onset, samples.size() - 1)]) {
    --onset;
  }
  if (samples.size() - high < least_samples || onset < kCalmSamples) return std::nullopt;

  const double before = median(calm());
  const bool steady = std::ranges::all_of(calm(), [&](double sample) {
    return sample > before / kMostSwing && sample < before * kMostSwing;
  });
  // A spike falls from its start, and so does a new run in the same log.
  const bool recovering = median(samples.last(3)) < 0.9 * samples[high];
  if (!steady || recovering || after < factor * before) return std::nullopt;
  return Explosion{onset, before};
}

}  // namespace tracectl
