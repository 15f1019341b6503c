#include "daemon/sql/slice_measures.h"

#include <algorithm>

#include "daemon/index/nesting.h"
#include "daemon/query/events/call_stack.h"

namespace tracectl {
namespace {

// Together about 100 MB at most.
constexpr size_t kRowsPerWindow = 4096;
constexpr size_t kMostLoadedWindows = 400;

SourceTrack TrackOf(const FoundEvent& event) {
  return {event.strip.source, event.strip.entry->track};
}

bool IsClosedSlice(const FoundEvent& event) {
  return event.strip.entry->kind == EventKind::kSlice && !IsOpen(event);
}

}  // namespace

std::optional<EventKey> SliceMeasures::Parent(const FoundEvent& event) {
  // A window leaves out what has no length, since that adds nothing to the slices around it.
  if (event.strip.entry->kind != EventKind::kSlice || event.row.payload == 0) {
    const std::vector<FoundEvent> around = SlicesAround(event);
    if (around.empty()) return std::nullopt;
    const auto& [strip, row] = around.back();
    return EventKey{strip.entry->track, row.start_ns, row.ordinal};
  }
  const LoadedWindow* own = Locate(StateOf(TrackOf(event)), event);
  const Row* parent = own == nullptr ? nullptr : own->window.ParentOf(own->last_row);
  if (parent == nullptr) return std::nullopt;
  return EventKey{event.strip.entry->track, parent->start_ns, parent->ordinal};
}

std::optional<int64_t> SliceMeasures::SelfNs(const FoundEvent& event) {
  if (!IsClosedSlice(event)) return std::nullopt;
  if (LabelOf(event).role == Role::kOverview) return 0;
  return event.row.payload - SharesOf(StateOf(TrackOf(event)), event).covered_ns;
}

std::optional<int64_t> SliceMeasures::GpuNs(const FoundEvent& event) {
  if (!IsClosedSlice(event)) return std::nullopt;
  if (event.strip.track().device != Device::kCpu) return 0;
  TrackState& track = StateOf(TrackOf(event));
  if (track.indirect == nullptr) {
    const LaunchedWork& work = WorkOf(*event.strip.source);
    track.indirect = &work.indirect[event.strip.entry->track];
    track.launches = work.flows.launches[event.strip.entry->track];
    track.carried.clear();
    track.loaded = {};
  }
  const TimeRange time{event.row.start_ns, SliceEnd(event.row)};
  const Role role = LabelOf(event).role;
  const int64_t own_ns = track.launches.empty() ? 0 : SharesOf(track, event).launched_ns;
  const int64_t later_ns = role == Role::kModule ? track.indirect->LaunchedAfter(time) : 0;
  return SaturatingAdd(SaturatingAdd(own_ns, later_ns), track.indirect->LaunchedDuring(time, role));
}

SliceMeasures::TrackState& SliceMeasures::StateOf(SourceTrack track) {
  const auto [entry, added] = tracks_.try_emplace(&track.track());
  TrackState& state = entry->second;
  if (added) {
    state.strips = StripsOf(track, {});
    state.windows = CutIntoWindows(state.strips, {}, kRowsPerWindow);
  }
  return state;
}

const SliceMeasures::LaunchedWork& SliceMeasures::WorkOf(const Source& source) {
  const auto [entry, added] = work_.try_emplace(&source);
  LaunchedWork& work = entry->second;
  if (added) {
    work.flows = FindCpuFlows(source, {});
    work.indirect = IndirectWorkByTrack(source, {}, work.flows);
  }
  return work;
}

SliceMeasures::LoadedWindow& SliceMeasures::WindowAt(TrackState& track, int64_t time_ns) {
  auto& [latest, other] = track.loaded;
  const auto holds_it = [&] { return latest && track.windows[latest->index].Contains(time_ns); };
  if (holds_it()) return *latest;
  std::swap(latest, other);
  if (holds_it()) return *latest;
  if (latest == nullptr) {
    if (++loaded_windows_ > kMostLoadedWindows) {
      for (auto& [key, state] : tracks_) state.loaded = {};
      loaded_windows_ = 1;
    }
    latest = std::make_unique<LoadedWindow>();
  }
  latest->index = std::ranges::upper_bound(track.windows, time_ns, {}, &TimeRange::begin_ns) -
                  track.windows.begin() - 1;
  latest->window.Load(track.strips, track.launches, track.windows[latest->index]);
  return *latest;
}

const SliceMeasures::LoadedWindow* SliceMeasures::Locate(TrackState& track,
                                                         const FoundEvent& slice) {
  LoadedWindow& own = WindowAt(track, slice.row.start_ns);
  const std::span rows = own.window.rows();
  const auto is_at = [&](uint32_t index) {
    if (index >= rows.size() || rows[index].ordinal != slice.row.ordinal) return false;
    own.last_row = index;
    return true;
  };
  if (is_at(own.last_row + 1) || is_at(own.last_row)) return &own;
  for (const TrackWindow::Run& run : own.window.runs()) {
    if (run.strip->entry != slice.strip.entry) continue;
    const auto row =
        std::lower_bound(&rows[run.begin], rows.data() + run.end, slice.row, StartsBefore);
    if (is_at(row - rows.data())) return &own;
  }
  return nullptr;
}

SliceMeasures::Shares SliceMeasures::SharesOf(TrackState& track, const FoundEvent& slice) {
  const LoadedWindow* own = Locate(track, slice);
  if (own == nullptr) return {};
  Shares sum{own->window.covered_ns()[own->last_row], own->window.launched_ns()[own->last_row]};
  for (size_t later = own->index + 1;
       later < track.windows.size() && track.windows[later].begin_ns <= SliceEnd(slice.row);
       ++later) {
    const auto& carried = CarriedInto(track, later);
    const auto shares = carried.find(slice.row.ordinal);
    if (shares == carried.end()) continue;
    sum.covered_ns += shares->second.covered_ns;
    sum.launched_ns = SaturatingAdd(sum.launched_ns, shares->second.launched_ns);
  }
  return sum;
}

const absl::flat_hash_map<uint64_t, SliceMeasures::Shares>& SliceMeasures::CarriedInto(
    TrackState& track, size_t index) {
  const auto [entry, added] = track.carried.try_emplace(index);
  if (!added || cancellation_.requested()) return entry->second;
  scratch_.Load(track.strips, track.launches, track.windows[index]);
  const std::span rows = scratch_.rows();
  for (const TrackWindow::Run& run : scratch_.runs()) {
    for (uint32_t i = run.begin; i < run.end && rows[i].start_ns < track.windows[index].begin_ns;
         ++i) {
      entry->second[rows[i].ordinal] = {scratch_.covered_ns()[i], scratch_.launched_ns()[i]};
    }
  }
  return entry->second;
}

}  // namespace tracectl
