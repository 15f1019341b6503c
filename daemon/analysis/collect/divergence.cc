#include "daemon/analysis/collect/divergence.h"

#include <algorithm>
#include <optional>
#include <vector>

#include "daemon/analysis/collect/failures.h"
#include "daemon/analysis/collect/steps.h"
#include "daemon/analysis/measures/divergence.h"
#include "daemon/analysis/measures/statistics.h"

namespace tracectl {
namespace {

// The last samples of a loss or a gradient norm, with all of the NaNs that it ends in.
struct Curve {
  Curve(const WorkerTracks& worker, int64_t end_ns, Role finite, Role not_finite) {
    constexpr size_t kSamples = 512;
    events = FindLastEvents(worker.Of(EventKind::kCounter), end_ns,
                            std::min(kSamples, worker.recent_steps),
                            [&](Label label) { return label.role == finite; });
    const TimeRange since{events.empty() ? kMinTime : events.front().row.start_ns, end_ns};
    const std::vector<FoundEvent> nans =
        FindEvents(worker.Of(EventKind::kInstant), since,
                   [&](Label label) { return label.role == not_finite; });
    const auto first_nan = events.insert(events.end(), nans.begin(), nans.end());
    std::ranges::inplace_merge(events, first_nan, StartsBefore, &FoundEvent::row);
    values.reserve(events.size());
    for (const FoundEvent& event : events) {
      values.push_back(event.strip.entry->kind == EventKind::kCounter ? event.row.value()
                                                                      : kAbsent);
    }
  }

  std::vector<FoundEvent> events;
  Series values;
};

// A step's figures are logged as it ends.
std::optional<int64_t> StepOfSample(const WorkerTracks& worker, const FoundEvent& sample) {
  const int64_t time_ns = sample.row.start_ns;
  const std::vector<FoundEvent> anchors =
      FindLastAnchors(worker, FindRhythm(worker), SaturatingAdd(time_ns, 1), kMaxLanes);
  ArgsReader args;
  if (const std::optional<int64_t> own = args.Integer(sample, "step")) return own;
  const auto anchor = std::find_if(anchors.rbegin(), anchors.rend(), [&](const FoundEvent& event) {
    return event.row.start_ns < time_ns || event.row.ordinal < sample.row.ordinal;
  });
  return anchor == anchors.rend() ? std::nullopt : GivenNumber(*anchor, &args);
}

// A loss scaler skips a few steps in a row, and all of the first ones, while the loss is fine.
bool IsMoreThanSkipped(const Curve& norms, size_t onset, const Curve& losses) {
  constexpr size_t kMostSkipped = 8;
  constexpr size_t kMostSkippedAtStart = 32;
  const size_t count = norms.events.size() - onset;
  const bool has_loss = !losses.events.empty() && losses.values.back() != 0 &&
                        !StartsBefore(losses.events.back().row, norms.events[onset].row);
  if (onset == 0) return count > kMostSkippedAtStart;
  return has_loss ? count > kMostSkipped : count >= 3;
}

}  // namespace

void ReadDivergence(const WorkerTracks& worker, int64_t end_ns, v1::WorkerTail* tail) {
  const Curve losses(worker, end_ns, Role::kLoss, Role::kDivergence);
  const Curve norms(worker, end_ns, Role::kGradientNorm, Role::kGradientNorm);
  const auto report = [&](const Curve& curve, size_t onset) -> v1::Divergence& {
    ArgsReader args;
    v1::Divergence& divergence = *tail->mutable_divergence();
    *divergence.mutable_first() = QuoteEvent(worker, curve.events[onset], &args);
    // So that a later launch ends it only if it came after the last sample.
    divergence.mutable_first()->set_order(curve.events.back().row.ordinal);
    if (const auto step = StepOfSample(worker, curve.events[onset])) divergence.set_step(*step);
    divergence.set_samples(curve.events.size() - onset);
    divergence.set_gradient_norm(&curve == &norms);
    return divergence;
  };
  const auto explodes = [&](const Curve& curve, double factor, size_t least_samples) {
    const auto explosion = FindExplosion(curve.values, factor, least_samples);
    if (!explosion) return false;
    const std::optional<int64_t> first = StepOfSample(worker, curve.events[explosion->onset]);
    if (first < StepOfSample(worker, curve.events[explosion->onset - 1])) return false;
    v1::Divergence& divergence = report(curve, explosion->onset);
    divergence.set_before(explosion->before);
    divergence.set_after(curve.values.back());
    return true;
  };

  if (const std::optional<size_t> onset = FindNanOnset(losses.values)) {
    report(losses, *onset);
  } else if (const std::optional<size_t> first = FindNanOnset(norms.values);
             first && IsMoreThanSkipped(norms, *first, losses)) {
    report(norms, *first);
  } else if (!explodes(losses, 2, 5)) {
    explodes(norms, 100, 10);
  }
}

}  // namespace tracectl
