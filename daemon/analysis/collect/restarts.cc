#include "daemon/analysis/collect/restarts.h"

#include <algorithm>
#include <optional>

#include "daemon/formats/causes/causes.h"

namespace tracectl {
namespace {

// A job may catch an error of its own and go on.
bool EndsTheJob(Label label) {
  if (!IsFailure(label.role)) return label.role == Role::kFinished;
  const Cause& cause = CauseOf(label.role);
  return cause.follows || cause.outside;
}

// Whether a phase that began in `pause` never ended, though it began again later.
bool AbandonsAPhase(const WorkerTracks& log, TimeRange pause) {
  const std::vector<SourceTrack> tracks = log.Of(EventKind::kSlice);
  return std::ranges::any_of(FindEvents(tracks, pause, IsLoggedPhase), [&](const auto& slice) {
    if (!IsOpen(slice) || slice.row.start_ns < pause.begin_ns) return false;
    if (LabelOf(slice).role == Role::kInput) return false;  // Each epoch's last load fails.
    const auto same = [&](Label label) { return label.name == LabelOf(slice).name; };
    const std::vector<FoundEvent> latest = FindLastEvents(tracks, kMaxTime, 1, same);
    return !latest.empty() && latest.back().row.start_ns >= pause.end_ns;
  });
}

// An epoch goes back to its first step, and only a resumed job to a later one.
bool Resumes(std::span<const FoundEvent> anchors, size_t index, ArgsReader* args) {
  const std::optional<int64_t> first = GivenNumber(anchors.front(), args);
  const std::optional<int64_t> next = GivenNumber(anchors[index], args);
  const int64_t covered = args->Integer(anchors[index], "steps").value_or(1);
  return first && next > SaturatingAdd(*first, covered) &&
         next < GivenNumber(anchors[index - 1], args);
}

}  // namespace

std::span<const int64_t> JobEnds::Of(const std::string& run) const {
  absl::call_once(read_, [this] {
    for (const WorkerTracks& log : workers_) {
      if (!log.from_log) continue;
      for (const FoundEvent& end : FindEvents(log.Of(EventKind::kInstant), {}, EndsTheJob)) {
        by_run_[log.worker.run()].push_back(end.row.start_ns);
      }
    }
    for (auto& [name, times_ns] : by_run_) std::ranges::sort(times_ns);
  });
  const auto found = by_run_.find(run);
  return found == by_run_.end() ? std::span<const int64_t>() : found->second;
}

std::vector<size_t> FindRestarts(const WorkerTracks& worker, std::span<const FoundEvent> anchors,
                                 const JobEnds& job_ends) {
  constexpr int64_t kQuickestRestartNs = 2'000'000'000;
  std::vector<size_t> restarts;
  ArgsReader args;
  double usual_ns = 0;
  for (size_t i = 1; worker.from_log && i < anchors.size(); ++i) {
    const TimeRange pause{anchors[i - 1].row.start_ns, anchors[i].row.start_ns};
    const double length_ns = SaturatingAdd(pause.end_ns, -pause.begin_ns);
    if (i == 1 && worker.recent_only()) usual_ns = length_ns;
    if (length_ns >= kQuickestRestartNs && length_ns > 2 * usual_ns) {
      const std::span ends_ns = job_ends.Of(worker.worker.run());
      const auto end = std::ranges::lower_bound(ends_ns, pause.begin_ns);
      if ((end != ends_ns.end() && *end < pause.end_ns) || args.Integer(anchors[i], "restarted") ||
          Resumes(anchors, i, &args) || AbandonsAPhase(worker, pause)) {
        restarts.push_back(i);
        continue;
      }
    }
    usual_ns = length_ns;
  }
  return restarts;
}

void EndAttemptWith(const WorkerTracks& worker, Step& last, int64_t limit_ns) {
  last.end_ns = EndOf(last.anchor);
  for (const FoundEvent& slice :
       FindEvents(worker.Of(EventKind::kSlice), {last.start_ns(), limit_ns}, IsLoggedPhase)) {
    if (slice.row.start_ns >= last.start_ns()) last.end_ns = std::max(last.end_ns, EndOf(slice));
  }
}

std::vector<size_t> EndStepsAtRestarts(const WorkerTracks& worker, std::span<Step> steps,
                                       const JobEnds& job_ends) {
  std::vector<FoundEvent> anchors;
  anchors.reserve(steps.size());
  for (const Step& step : steps) anchors.push_back(step.anchor);
  std::vector<size_t> restarts = FindRestarts(worker, anchors, job_ends);
  for (const size_t i : restarts) EndAttemptWith(worker, steps[i - 1], steps[i].start_ns());
  return restarts;
}

}  // namespace tracectl
