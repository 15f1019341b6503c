#include "daemon/analysis/collect/strip_index.h"

#include <algorithm>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "daemon/analysis/collect/steps.h"
#include "daemon/analysis/measures/wide_jobs.h"
#include "util/parallel.h"

namespace tracectl {
namespace {

bool LogsSlices(const WorkerTracks& worker) {
  return worker.from_log && std::ranges::any_of(worker.tracks, [](const SourceTrack& track) {
           return track.track().kind == EventKind::kSlice;
         });
}

// The segments of one source that are read.
struct SegmentLists {
  std::vector<const Segment*> all;
  std::vector<const Segment*> with_instants;
  std::vector<const Segment*> recent;  // Empty if they are all.
  absl::string_view anchor;
};

// Goes by a few of the limited `workers` of one source, in case one of them is unlike the rest.
void FindRecentSegments(std::span<const WorkerTracks* const> workers, int64_t end_ns,
                        SegmentLists* lists) {
  int64_t since_ns = kMaxTime;
  ArgsReader args;
  for (const size_t i : {size_t{0}, workers.size() / 2, workers.size() - 1}) {
    const WorkerTracks& worker = *workers[i];
    const Rhythm rhythm = FindRhythm(worker);
    const size_t steps = worker.recent_steps + 2;
    const std::vector<FoundEvent> anchors = FindLastAnchors(worker, rhythm, end_ns, steps);
    // Steps that bear no numbers have to be counted from the first.
    if (anchors.size() < steps || !GivenNumber(anchors.front(), &args)) return;
    since_ns = std::min(since_ns, anchors.front().row.start_ns);
    lists->anchor = rhythm.anchor;
  }
  const auto first = std::ranges::find_if(
      lists->all, [&](const Segment* segment) { return segment->extent().last_ns >= since_ns; });
  if (first != lists->all.begin()) lists->recent.assign(first, lists->all.end());
}

using ListsBySource = absl::flat_hash_map<const Source*, SegmentLists>;

ListsBySource ListSegments(std::span<const WorkerTracks> workers, int64_t end_ns) {
  constexpr size_t kLeastWorkersToTrim = 8;
  ListsBySource by_source;
  absl::flat_hash_map<const Source*, std::vector<const WorkerTracks*>> limited;
  for (const WorkerTracks& worker : workers) {
    if (worker.recent_only()) limited[worker.source].push_back(&worker);
    for (const SourceTrack& track : worker.tracks) {
      if (track.source->info.format != SourceFormat::kLog) continue;
      const auto [lists, added] = by_source.try_emplace(track.source);
      if (!added) continue;
      lists->second.all = track.source->VisibleSegments();
      for (const Segment* segment : lists->second.all) {
        if (segment->events(EventKind::kInstant) > 0)
          lists->second.with_instants.push_back(segment);
      }
    }
  }
  for (const auto& [source, own] : limited) {
    const auto lists = by_source.find(source);
    if (lists != by_source.end() && own.size() >= kLeastWorkersToTrim) {
      FindRecentSegments(own, end_ns, &lists->second);
    }
  }
  return by_source;
}

// Returns how many slices it found.
size_t IndexWorker(const ListsBySource& by_source, bool trimmed, WorkerTracks& worker,
                   std::vector<SelectedStrip>& strips) {
  strips.clear();
  size_t slices = 0;
  std::vector<std::pair<SourceTrack*, size_t>> ends;
  ends.reserve(worker.tracks.size());
  for (SourceTrack& track : worker.tracks) {
    const auto found = by_source.find(track.source);
    if (found == by_source.end()) continue;
    const SegmentLists& lists = found->second;
    const EventKind kind = track.track().kind;
    const auto* segments = trimmed && track.source == worker.source ? &lists.recent : &lists.all;
    if (kind == EventKind::kInstant) segments = &lists.with_instants;
    if (ends.empty()) strips.reserve(segments->size() * worker.tracks.size());
    for (const Segment* segment : *segments) {
      for (const StripEntry& entry : segment->strips(track.index)) {
        strips.push_back({track.source, segment, &entry});
        if (kind == EventKind::kSlice) slices += entry.rows;
      }
    }
    ends.emplace_back(&track, strips.size());
  }
  for (size_t begin = 0; const auto& [track, end] : ends) {
    const std::span own = std::span(strips).subspan(begin, end - begin);
    SortByLaneAndStart(own);
    track->strips = own;
    begin = end;
  }
  return slices;
}

}  // namespace

void LimitToRecentSteps(std::span<WorkerTracks> workers, size_t cluster_ranks) {
  // Of a job on many nodes, only those with its first ranks have witnesses.
  constexpr int32_t kWitnessRanks = kWitnesses;
  absl::flat_hash_map<absl::string_view, std::vector<WorkerTracks*>> by_run;
  absl::flat_hash_set<const Source*> with_slices;
  for (WorkerTracks& worker : workers) {
    if (worker.worker.has_rank() && LogsSlices(worker)) {
      by_run[worker.worker.run()].push_back(&worker);
      with_slices.insert(worker.source);
    }
  }
  // A cluster counts all ranks of a log with slices, though just one of them may print its steps.
  absl::flat_hash_map<absl::string_view, absl::flat_hash_set<int32_t>> counted;
  for (const WorkerTracks& worker : workers) {
    if (worker.worker.has_rank() && with_slices.contains(worker.source)) {
      counted[worker.worker.run()].insert(worker.worker.rank());
    }
  }
  for (auto& [run, logs] : by_run) {
    std::vector<int32_t> ranks;
    for (const WorkerTracks* log : logs) ranks.push_back(log->worker.rank());
    std::ranges::sort(ranks);
    ranks.erase(std::ranges::unique(ranks).begin(), ranks.end());
    const size_t count = std::max(ranks.size(), cluster_ranks * ranks.size() / counted[run].size());
    if (count <= kMostWorkersReadWhole) continue;
    const int32_t first_limited = count > ranks.size() ? kWitnessRanks : ranks[kWitnesses];
    for (WorkerTracks* log : logs) {
      if (log->worker.rank() < first_limited) continue;
      log->recent_steps = std::max(kLeastRecentSteps, kRecentStepsOfAll / count);
    }
  }
}

StripIndex::StripIndex(std::span<WorkerTracks> workers, int64_t end_ns) : strips_(workers.size()) {
  const ListsBySource by_source = ListSegments(workers, end_ns);
  if (by_source.empty()) return;
  constexpr size_t kWorkersPerTask = 64;
  ParallelFor((workers.size() + kWorkersPerTask - 1) / kWorkersPerTask, [&](size_t task, int) {
    for (size_t i = task * kWorkersPerTask;
         i < std::min(workers.size(), (task + 1) * kWorkersPerTask); ++i) {
      WorkerTracks& worker = workers[i];
      const auto lists = by_source.find(worker.source);
      const bool trimmed =
          worker.recent_only() && lists != by_source.end() && !lists->second.recent.empty();
      const size_t slices = IndexWorker(by_source, trimmed, worker, strips_[i]);
      if (trimmed && slices >= worker.recent_steps) {
        worker.usual_anchor = lists->second.anchor;
      } else if (trimmed) {  // It has stopped, or logs less than its peers.
        IndexWorker(by_source, /*trimmed=*/false, worker, strips_[i]);
      }
      if (worker.recent_only()) worker.rhythm = std::make_shared<Rhythm>(FindRhythm(worker));
    }
  });
}

}  // namespace tracectl
