#include "daemon/analysis/collect/events.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "daemon/analysis/workers.h"
#include "daemon/index/nesting.h"
#include "daemon/query/describe.h"
#include "daemon/query/keys.h"

namespace tracectl {
namespace {

std::string FileName(const Source& source) {
  return std::filesystem::path(source.info.path).filename();
}

// Adds as much of the path and the process as it takes to tell workers of no rank apart.
void NameUnranked(std::vector<WorkerTracks>* workers,
                  const std::vector<const Process*>& processes) {
  std::map<std::pair<std::string, std::string>, absl::flat_hash_set<const Source*>> by_file_name;
  absl::flat_hash_map<const Source*, int> in_source;
  for (const WorkerTracks& worker : *workers) {
    if (worker.worker.has_rank()) continue;
    by_file_name[{worker.worker.run(), FileName(*worker.sources[0])}].insert(worker.sources[0]);
    ++in_source[worker.sources[0]];
  }
  for (size_t i = 0; i < workers->size(); ++i) {
    v1::Worker& worker = (*workers)[i].worker;
    const Source& source = *(*workers)[i].sources[0];
    if (worker.has_rank()) continue;
    const bool ambiguous = by_file_name[{worker.run(), FileName(source)}].size() > 1;
    worker.set_name(ambiguous ? source.info.path : FileName(source));
    if (in_source[&source] > 1) {
      absl::StrAppend(worker.mutable_name(), " [", DisplayName(*processes[i]), "]");
    }
  }
}

absl::flat_hash_set<uint32_t> WantedLabels(const SelectedStrip& strip,
                                           absl::FunctionRef<bool(Label)> wanted) {
  absl::flat_hash_set<uint32_t> labels;
  for (const LabelCount& count : strip.strip().label_counts()) {
    if (wanted(strip.segment->label(count.label))) labels.insert(count.label);
  }
  return labels;
}

void SortByStart(std::span<FoundEvent> events) {
  if (!std::ranges::is_sorted(events, StartsBefore, &FoundEvent::row)) {
    std::ranges::stable_sort(events, StartsBefore, &FoundEvent::row);
  }
}

// Appends the last `count` wanted rows that start before `end_ns`, the latest first.
void AppendLastEvents(const SelectedStrip& strip, int64_t end_ns, size_t count,
                      absl::FunctionRef<bool(Label)> wanted, std::vector<FoundEvent>* events) {
  const absl::flat_hash_set<uint32_t> labels = WantedLabels(strip, wanted);
  const size_t enough = events->size() + count;
  const Strip rows = strip.strip();
  std::array<Row, kBlockRows> block;
  for (uint32_t end = labels.empty() ? 0 : rows.LowerBound(end_ns); end > 0;) {
    const uint32_t begin = (end - 1) / kBlockRows * kBlockRows;
    for (uint32_t i = rows.Decode(begin, end, block.data()); i-- > 0;) {
      if (labels.contains(block[i].label)) events->push_back({strip, block[i]});
      if (events->size() == enough) return;
    }
    end = begin;
  }
}

}  // namespace

std::vector<SourceTrack> WorkerTracks::Of(EventKind kind, Device device) const {
  std::vector<SourceTrack> found;
  for (const SourceTrack& own : tracks) {
    if (own.track().kind == kind && own.track().device == device) found.push_back(own);
  }
  return found;
}

std::vector<WorkerTracks> GatherWorkers(const Selection& selection) {
  std::vector<WorkerTracks> workers;
  std::vector<const Process*> first_processes;
  // By run and rank, and where those do not make a worker, by source and process.
  std::map<std::tuple<std::string, std::optional<int32_t>, const Source*, size_t>, size_t> indexes;
  for (const Source* source : selection.sources()) {
    const bool from_log = source->info.format == SourceFormat::kLog;
    std::vector<std::optional<size_t>> by_process;
    for (const Process& process : source->layout->processes) {
      by_process.emplace_back();
      if (!selection.Selects(process)) continue;
      const auto [entry, added] = indexes.try_emplace(
          {source->info.run, process.rank, from_log && process.rank ? nullptr : source,
           from_log && !process.rank ? by_process.size() : 0},
          workers.size());
      if (added) {
        workers.push_back({.from_log = from_log});
        first_processes.push_back(&process);
      }
      by_process.back() = entry->second;
      WorkerTracks& own = workers[entry->second];
      if (own.sources.empty() || own.sources.back() != source) own.sources.push_back(source);
      own.worker.set_run(source->info.run);
      if (!process.host.empty()) own.worker.set_host(process.host);
      if (!process.rank) continue;
      own.worker.set_rank(*process.rank);
      own.worker.set_name(RankName(*process.rank));
    }
    for (uint32_t track = 0; track < source->layout->tracks.size(); ++track) {
      const std::optional<size_t> worker = by_process[source->layout->tracks[track].process];
      if (worker) workers[*worker].tracks.push_back({source, track});
    }
  }
  NameUnranked(&workers, first_processes);
  return workers;
}

std::vector<SelectedStrip> StripsOf(SourceTrack track, TimeRange range) {
  std::vector<SelectedStrip> strips;
  for (const Segment* segment : track.source->VisibleSegments()) {
    for (const StripEntry& entry : segment->strips(track.index)) {
      if (entry.MayOverlap(range)) strips.push_back({track.source, segment, &entry});
    }
  }
  std::ranges::stable_sort(strips, {}, [](const SelectedStrip& strip) {
    return std::pair(strip.entry->lane, strip.entry->first_start_ns);
  });
  return strips;
}

std::vector<FoundEvent> FindEvents(std::span<const SourceTrack> tracks, TimeRange range,
                                   absl::FunctionRef<bool(Label)> wanted) {
  std::vector<FoundEvent> events;
  for (const SourceTrack& track : tracks) {
    for (const SelectedStrip& strip : StripsOf(track, range)) {
      const absl::flat_hash_set<uint32_t> labels = WantedLabels(strip, wanted);
      if (labels.empty()) continue;
      StripCursor cursor(strip.strip(), range);
      for (std::span rows = cursor.Next(); !rows.empty(); rows = cursor.Next()) {
        for (const Row& row : rows) {
          if (labels.contains(row.label)) events.push_back({strip, row});
        }
      }
    }
  }
  SortByStart(events);
  return events;
}

std::vector<FoundEvent> FindLastEvents(std::span<const SourceTrack> tracks, int64_t end_ns,
                                       size_t count, absl::FunctionRef<bool(Label)> wanted) {
  std::vector<FoundEvent> events;
  for (const SourceTrack& track : tracks) {
    std::vector<SelectedStrip> strips = StripsOf(track, {.end_ns = end_ns});
    std::ranges::sort(strips, std::greater(),
                      [](auto& strip) { return strip.entry->last_start_ns; });
    std::vector<FoundEvent> last;
    for (const SelectedStrip& strip : strips) {
      if (last.size() == count && strip.entry->last_start_ns < last.front().row.start_ns) break;
      const size_t known = last.size();
      AppendLastEvents(strip, end_ns, count, wanted, &last);
      std::reverse(last.begin() + known, last.end());
      std::ranges::inplace_merge(last, last.begin() + known, StartsBefore, &FoundEvent::row);
      last.erase(last.begin(), last.end() - std::min(count, last.size()));
    }
    events.insert(events.end(), last.begin(), last.end());
  }
  SortByStart(events);
  return events;
}

int64_t EndOf(const FoundEvent& event) {
  const bool has_length = event.strip.entry->kind == EventKind::kSlice && !IsOpen(event);
  return has_length ? SliceEnd(event.row) : event.row.start_ns;
}

v1::Spot SpotOf(const FoundEvent& event) {
  v1::Spot spot;
  spot.set_track_key(TrackKey(event.strip.source->info.id, event.strip.entry->track));
  spot.set_lane(event.strip.entry->lane);
  spot.set_start_ns(event.row.start_ns);
  spot.set_dur_ns(EndOf(event) - event.row.start_ns);
  return spot;
}

SelectedStrips::SelectedStrips(const Selection& selection)
    : selection_(selection), strips_(selection.Strips()) {
  for (const SelectedStrip& strip : strips_) by_entry_[strip.entry] = &strip;
}

const SelectedStrip* SelectedStrips::Find(const StripEntry* entry) const {
  const auto found = by_entry_.find(entry);
  return found == by_entry_.end() ? nullptr : found->second;
}

bool SelectedStrips::Selects(const FoundEvent& event) const {
  const SelectedStrip* strip = Find(event.strip.entry);
  return strip != nullptr && selection_.Matches(*strip, event.row);
}

}  // namespace tracectl
