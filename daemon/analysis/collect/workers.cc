#include "daemon/analysis/collect/workers.h"

#include <algorithm>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <tuple>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "daemon/analysis/collect/steps.h"
#include "daemon/query/describe.h"
#include "daemon/query/keys.h"
#include "present/wording/workers.h"

namespace tracectl {
namespace {

// Of those of one file.
void NameWorkers(std::span<WorkerTracks> workers) {
  absl::flat_hash_map<absl::string_view, int> unranked;  // By path.
  for (const WorkerTracks& own : workers) unranked[own.path()] += !own.worker.has_rank();
  for (WorkerTracks& own : workers) {
    std::string name = own.path().substr(own.path().rfind('/') + 1);
    if (own.sampled) name = absl::StrCat("process ", own.process->pid);
    if (unranked[own.path()] > 1) {
      const std::optional<int32_t> local = own.from_log ? std::nullopt : own.process->local_rank;
      absl::StrAppend(&name, " [",
                      local ? absl::StrCat("local rank ", *local) : DisplayName(*own.process), "]");
    }
    own.worker.set_name(own.worker.has_rank() ? RankName(own.worker.rank()) : name);
  }
}

void AddWorkersOf(const Source& source, const Selection& selection,
                  std::vector<WorkerTracks>* workers) {
  const size_t first = workers->size();
  // By origin and rank. Where there is no rank, a log's go by process and a trace's by local rank.
  std::map<std::tuple<absl::string_view, std::optional<int32_t>, size_t>, size_t> indexes;
  std::vector<std::optional<size_t>> by_process(source.layout->processes.size());
  for (size_t i = 0; i < by_process.size(); ++i) {
    const Process& process = source.layout->processes[i];
    if (!selection.Selects(process)) continue;
    const size_t unranked = process.logged ? i : process.local_rank.value_or(-1);
    const auto [entry, added] = indexes.try_emplace(
        {process.origin, process.rank, process.rank ? 0 : unranked}, workers->size());
    if (added) {
      workers->push_back({.from_log = process.logged, .source = &source, .process = &process});
      v1::Worker& worker = workers->back().worker;
      worker.set_key(ProcessKey(source.info.id, i));
      worker.set_run(source.info.run);
      if (process.rank) worker.set_rank(*process.rank);
    }
    by_process[i] = entry->second;
    if (!process.host.empty()) (*workers)[entry->second].worker.set_host(process.host);
  }
  for (uint32_t track = 0; track < source.layout->tracks.size(); ++track) {
    const std::optional<size_t> worker = by_process[source.layout->tracks[track].process];
    if (!worker) continue;
    WorkerTracks& own = (*workers)[*worker];
    const SourceTrack& added = own.tracks.emplace_back(&source, track);
    own.sampled = own.sampled || (!own.from_log && added.track().kind == EventKind::kCounter &&
                                  RoleOfTrack(added) == Role::kResidentMemory);
  }
  NameWorkers(std::span(*workers).subspan(first));
}

// Less for the log that `other` more likely belongs with: the nearest in time, then by path.
std::pair<int64_t, ptrdiff_t> Remoteness(const WorkerTracks& log, const WorkerTracks& other) {
  const Extent a = log.extent();
  const Extent b = other.extent();
  const bool dated =
      log.source->info.clock != Clock::kRelative && other.source->info.clock != Clock::kRelative;
  const int64_t apart_ns =
      SaturatingAdd(std::max(a.first_ns, b.first_ns), -std::min(a.last_ns, b.last_ns));
  return {dated ? std::max<int64_t>(apart_ns, 0) : 0,
          log.path().begin() - std::ranges::mismatch(log.path(), other.path()).in1};
}

// Moves the tracks of one rank's logs that have no steps to those that have.
void JoinLogs(std::vector<WorkerTracks*> logs) {
  std::erase_if(logs, [](const WorkerTracks* log) { return log->tracks.empty(); });
  if (logs.size() < 2) return;
  auto stepless = std::ranges::stable_partition(
      logs, [](const WorkerTracks* log) { return !FindRhythm(*log).empty(); });
  if (stepless.size() == logs.size()) stepless.advance(1);
  for (WorkerTracks* other : stepless) {
    WorkerTracks& log = **std::ranges::min_element(
        logs.begin(), stepless.begin(), {},
        [&](const WorkerTracks* candidate) { return Remoteness(*candidate, *other); });
    const std::string& host = other->worker.host();
    if (!host.empty() && !log.worker.host().empty() && host != log.worker.host()) continue;
    if (!host.empty()) log.worker.set_host(host);
    log.tracks.insert(log.tracks.end(), other->tracks.begin(), other->tracks.end());
    other->source = nullptr;
  }
}

bool HasRole(const Source& source, Role role) {
  return std::ranges::any_of(source.VisibleSegments(), [&](const Segment* segment) {
    for (uint32_t label = 0; label < segment->label_count(); ++label) {
      if (segment->label(label).role == role) return true;
    }
    return false;
  });
}

bool IsBuffered(const WorkerTracks& log) {
  const auto says_so = [](Label label) { return label.role == Role::kBuffered; };
  return !FindEvents(log.Of(EventKind::kInstant), {}, says_so).empty();
}

// A buffered file would seem to fall behind, so its steps count only if no log of its run has any,
// and then only those of the newest.
void MarkEchoes(std::vector<WorkerTracks*> logs) {
  // The labels of a source spare most of its many workers a look of their own.
  absl::flat_hash_map<const Source*, bool> may_be;
  const auto is_buffered = [&](const WorkerTracks* log) {
    const auto [known, added] = may_be.try_emplace(log->source, true);
    if (added && log->source->layout->processes.size() > 1) {
      known->second = HasRole(*log->source, Role::kBuffered);
    }
    return (known->second || log->tracks.empty() || log->tracks.back().source != log->source) &&
           IsBuffered(*log);
  };
  const auto buffered = std::ranges::partition(logs, std::not_fn(is_buffered));
  if (buffered.empty()) return;
  std::ranges::sort(buffered, std::greater(), [](auto* log) { return log->extent().last_ns; });
  const auto witness =
      std::ranges::find_if(logs, [](const WorkerTracks* log) { return !FindRhythm(*log).empty(); });
  for (WorkerTracks* log : buffered) {
    log->echo = witness != logs.end() && log != *witness;
    if (log->echo) log->tracks = log->Of(EventKind::kCounter);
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

Extent WorkerTracks::extent() const {
  Extent extent;
  for (const SourceTrack& track : tracks) {
    if (track.source != source) continue;
    ForEachStrip(track, [&](const SelectedStrip& strip) {
      extent.Include({strip.entry->first_start_ns, strip.entry->last_end_ns});
    });
  }
  // The source's own leaves out stray times.
  const Extent whole = source->info.extent;
  return {std::max(extent.first_ns, whole.first_ns), std::min(extent.last_ns, whole.last_ns)};
}

std::vector<WorkerTracks> GatherWorkers(const Selection& selection) {
  std::vector<WorkerTracks> workers;
  for (const Source* source : selection.sources()) AddWorkersOf(*source, selection, &workers);
  absl::flat_hash_map<std::pair<absl::string_view, int32_t>, std::vector<WorkerTracks*>> by_rank;
  for (WorkerTracks& log : workers) {
    if (log.from_log && log.worker.has_rank()) {
      by_rank[{log.worker.run(), log.worker.rank()}].push_back(&log);
    }
  }
  for (auto& [rank, logs] : by_rank) JoinLogs(std::move(logs));
  std::erase_if(workers, [](const WorkerTracks& worker) { return worker.source == nullptr; });
  absl::flat_hash_map<absl::string_view, std::vector<WorkerTracks*>> by_run;
  for (WorkerTracks& log : workers) {
    if (log.from_log) by_run[log.worker.run()].push_back(&log);
  }
  for (auto& [run, logs] : by_run) MarkEchoes(std::move(logs));
  return workers;
}

}  // namespace tracectl
