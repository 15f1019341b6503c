#include <algorithm>
#include <deque>
#include <iterator>
#include <map>
#include <span>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "daemon/analysis/collect/collectors.h"
#include "daemon/analysis/collect/tallier.h"
#include "daemon/index/nesting.h"
#include "daemon/query/describe.h"
#include "daemon/query/events/scan.h"
#include "util/parallel.h"

namespace tracectl {
namespace {

using v1::StatsRequest;

// Some adjacent windows of one track.
struct TallyTask {
  const TalliedTrack* track;
  std::vector<TimeRange> windows;
};

// Slices that start in the range may have children after it.
TimeRange RangeWithChildren(std::span<const SelectedStrip> selected, TimeRange range) {
  TimeRange wider = range;
  for (const SelectedStrip& strip : selected) {
    if (strip.entry->last_end_ns < range.end_ns) continue;
    StripCursor cursor(strip.strip(), {SaturatingAdd(range.end_ns, -1), range.end_ns});
    for (std::span rows = cursor.Next(); !rows.empty(); rows = cursor.Next()) {
      for (const Row& row : rows) {
        if (row.payload == kOpenDuration || !range.Contains(row.start_ns)) continue;
        wider.end_ns = std::max(wider.end_ns, SaturatingAdd(SliceEnd(row), 1));
      }
    }
  }
  return wider;
}

// Works out, for each selected track, all that its slices' rows depend on.
class TallyPlan {
 public:
  TallyPlan(const Collection& from, const v1::EvidenceRequest::Tallies& request)
      : request_(request) {
    for (const WorkerTracks& worker : from.workers) {
      for (const SourceTrack& track : worker.tracks)
        workers_[{track.source, track.index}] = &worker;
    }
    std::vector<std::pair<std::span<const SelectedStrip>, TimeRange>> tracks;
    for (const std::span<const SelectedStrip> selected : SplitByTrack(from.strips.all())) {
      const Track& track = selected.front().track();
      if (track.kind != EventKind::kSlice) continue;
      // The steps of an echo would count twice.
      if (!workers_.contains({selected.front().source, selected.front().entry->track})) continue;
      if (request.gpu_work_only() && track.device != Device::kGpu) continue;
      tracks.emplace_back(selected, RangeWithChildren(selected, from.selection.range()));
      end_ns_ = std::max(end_ns_, tracks.back().second.end_ns);
    }
    for (const auto& [selected, range] : tracks) {
      const SelectedStrip& first = selected.front();
      if (first.track().device == Device::kCpu) work_.try_emplace(first.source);
    }
    FindLaunchedWork({from.selection.range().begin_ns, end_ns_}, from.cancellation);
    const SharedDetails::Scope scope(from.workers.size() > 1 ? &from.shared_details : nullptr);
    for (const auto& [selected, range] : tracks) {
      if (!from.cancellation.requested()) AddTrack(selected, range);
    }
  }

  const std::vector<TallyTask>& tasks() const { return tasks_; }

 private:
  struct LaunchedWork {
    CpuFlows flows;
    std::vector<IndirectWork> indirect;
  };

  void FindLaunchedWork(TimeRange range, const Cancellation& cancellation) {
    std::vector<std::pair<const Source*, LaunchedWork*>> sources;
    sources.reserve(work_.size());
    for (auto& [source, work] : work_) sources.emplace_back(source, &work);
    ParallelFor(sources.size(), [&](size_t i, int) {
      if (cancellation.requested()) return;
      const auto [source, work] = sources[i];
      work->flows = FindCpuFlows(*source, range);
      work->indirect = IndirectWorkByTrack(*source, range, work->flows);
      work->flows.links = std::vector<Link>();
    });
  }

  void AddTrack(std::span<const SelectedStrip> selected, TimeRange range) {
    constexpr size_t kWindowsPerTask = 8;
    const SelectedStrip& first = selected.front();
    const SourceTrack own{first.source, first.entry->track};
    const WorkerTracks& worker = *workers_.at({own.source, own.index});
    TalliedTrack& track = tracks_.emplace_back(TalliedTrack{.track = own,
                                                            .keys = KeysOf(first, worker),
                                                            .indirect = &no_work_,
                                                            .selected = selected,
                                                            .strips = StripsOf(own, range)});
    if (GroupsBy(request_, StatsRequest::KEY_STEP)) {
      const auto [steps, added] = steps_.try_emplace(&worker);
      if (added) steps->second = FindSteps(worker, {});
      track.steps = steps->second;
      track.attempts = AttemptsOf(request_, worker);
    }
    if (first.track().device == Device::kCpu) {
      const LaunchedWork& work = work_.at(own.source);
      track.launches = work.flows.launches[own.index];
      track.indirect = &work.indirect[own.index];
    }
    const std::vector<TimeRange> windows = CutIntoWindows(track.strips, range);
    for (size_t i = 0; i < windows.size(); ++i) {
      if (i % kWindowsPerTask == 0) tasks_.push_back({&track});
      tasks_.back().windows.push_back(windows[i]);
    }
  }

  const v1::StatsRow* KeysOf(const SelectedStrip& strip, const WorkerTracks& worker) {
    v1::StatsRow keys;
    const bool by_track = GroupsBy(request_, StatsRequest::KEY_TRACK);
    if (worker.worker.has_rank() && (by_track || GroupsBy(request_, StatsRequest::KEY_RANK))) {
      keys.set_rank(worker.worker.rank());
    }
    if (by_track) {
      keys.set_track(absl::StrCat(DisplayName(strip.process()), " / ", DisplayName(strip.track())));
    }
    return &keys_.try_emplace(KeyOf(keys), keys).first->second;
  }

  const v1::EvidenceRequest::Tallies& request_;
  int64_t end_ns_ = kMinTime;
  absl::flat_hash_map<std::pair<const Source*, uint32_t>, const WorkerTracks*> workers_;
  std::map<TallyKey, v1::StatsRow> keys_;
  std::map<const WorkerTracks*, std::vector<Step>> steps_;
  std::map<const Source*, LaunchedWork> work_;
  const IndirectWork no_work_;
  std::deque<TalliedTrack> tracks_;
  std::vector<TallyTask> tasks_;
};

void RunTask(const TallyTask& task, Tallier* tallier) {
  const TimeRange all{SaturatingAdd(task.windows.front().begin_ns, -1), task.windows.back().end_ns};
  const auto overlaps = [&](const SelectedStrip& strip) { return strip.entry->MayOverlap(all); };
  if (std::ranges::none_of(task.track->selected, overlaps)) return;
  std::vector<SelectedStrip> strips;
  std::ranges::copy_if(task.track->strips, std::back_inserter(strips), overlaps);
  for (const TimeRange window : task.windows) tallier->AddWindow(*task.track, strips, window);
}

}  // namespace

void CollectTallies(const Collection& from, const v1::EvidenceRequest::Tallies& request,
                    v1::Evidence* evidence) {
  const TallyPlan plan(from, request);
  std::deque<Tallier> talliers;
  for (int worker = 0; worker < WorkerCount(); ++worker) {
    talliers.emplace_back(from, request);
  }
  ParallelFor(plan.tasks().size(), [&](size_t task, int worker) {
    if (!from.cancellation.requested()) RunTask(plan.tasks()[task], &talliers[worker]);
  });
  TallySums sums;
  for (const Tallier& tallier : talliers) tallier.AddTo(&sums);
  TallyKeeper keeper(request);
  for (auto& [key, sum] : sums) keeper.Add(std::move(sum));
  keeper.Finish(evidence);
}

}  // namespace tracectl
