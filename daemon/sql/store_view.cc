#include "daemon/sql/store_view.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "daemon/analysis/collect/step_measures.h"
#include "daemon/query/describe.h"
#include "daemon/query/events/scan.h"
#include "daemon/query/keys.h"
#include "daemon/sql/conditions.h"
#include "daemon/sql/schema.h"
#include "present/words.h"

namespace tracectl {
namespace {

// An echo's steps do not count as the job's, but they still number its own figures.
WorkerTracks WithItsSteps(WorkerTracks echo) {
  const Layout& layout = *echo.source->layout;
  for (uint32_t index = 0; index < layout.tracks.size(); ++index) {
    const Track& track = layout.tracks[index];
    if (&layout.processes[track.process] == echo.process && track.kind != EventKind::kCounter) {
      echo.tracks.push_back({echo.source, index});
    }
  }
  return echo;
}

}  // namespace

StoreView::StoreView(std::unique_ptr<Selection> selection, const Cancellation& cancellation)
    : selection_(std::move(selection)),
      cancellation_(cancellation),
      strips_(*selection_),
      measures_(cancellation) {}

std::optional<FoundEvent> StoreView::FindById(absl::string_view id) const {
  const absl::StatusOr<EventId> parsed = ParseEventId(id);
  const Source* source = parsed.ok() ? selection_->FindSource(parsed->source) : nullptr;
  if (source == nullptr || source->info.generation != parsed->generation) return std::nullopt;
  return FindEvent(*source, parsed->key);
}

// Tracks are read one after another, and the ranks of one log have their args in the same blocks.
SharedDetails* StoreView::SharedDetailsOf(const Source& source) {
  const bool is_shared_log =
      source.info.format == SourceFormat::kLog && source.layout->processes.size() > 1;
  return is_shared_log ? &details_of_logs_ : nullptr;
}

void StoreView::AppendArgs(const FoundEvent& event, std::string* out) {
  const SharedDetails::Scope scope(SharedDetailsOf(*event.strip.source));
  args_.AppendJson(event, out);
}

Datum StoreView::OfTrack(SourceTrack track, TableColumn column) {
  const Process& process = track.source->layout->processes[track.track().process];
  switch (column) {
    case v1::TableScan::COLUMN_KIND:
      return Datum::LastingText(WordFor(ToProto(track.track().kind)));
    case v1::TableScan::COLUMN_RUN:
      return Datum::LastingText(track.source->info.run);
    case v1::TableScan::COLUMN_HOST:
      return Datum::LastingText(process.host);
    case v1::TableScan::COLUMN_RANK:
      return Datum::IntegerOrNull(process.rank);
    case v1::TableScan::COLUMN_PROCESS:
      return Datum::LastingText(Described(track).process());
    case v1::TableScan::COLUMN_TRACK:
      return Datum::LastingText(Described(track).name());
    case v1::TableScan::COLUMN_DEVICE:
      return Datum::LastingText(WordFor(ToProto(track.track().device)));
    case v1::TableScan::COLUMN_FROM_LOG:
      return Datum::Integer(process.logged ? 1 : 0);
    case v1::TableScan::COLUMN_SOURCE:
      return Datum::LastingText(track.source->info.path);
    default:
      return {};
  }
}

Datum StoreView::OfLabel(const Label& label, TableColumn column) {
  if (column == v1::TableScan::COLUMN_NAME) return Datum::LastingText(label.name);
  if (column == v1::TableScan::COLUMN_CAT) return Datum::LastingText(label.category);
  return label.role == Role::kNone ? Datum() : Datum::LastingText(RoleName(label.role));
}

const v1::Track& StoreView::Described(SourceTrack track) {
  const auto [entry, added] = described_.try_emplace(&track.track());
  if (added) DescribeTrack(*track.source, track.index, &entry->second);
  return entry->second;
}

std::shared_ptr<const CandidateStrips> StoreView::CandidatesOf(const v1::TableScan& scan) {
  constexpr size_t kMostKept = 32;
  std::string key;
  for (const v1::TableScan::Condition& condition : scan.conditions()) {
    if (IsShared(condition.column())) condition.AppendToString(&key);
  }
  if (const auto known = candidates_.find(key); known != candidates_.end()) return known->second;
  if (candidates_.size() == kMostKept) candidates_.clear();
  return candidates_[key] = std::make_shared<CandidateStrips>(FindCandidates(scan));
}

CandidateStrips StoreView::FindCandidates(const v1::TableScan& scan) {
  CandidateStrips found;
  const bool tests_labels =
      std::ranges::any_of(scan.conditions(), IsOfLabel, &v1::TableScan::Condition::column);
  const auto labels_of = [&](const Segment& segment) {
    std::vector<uint8_t>& passes = found.labels[&segment];
    while (passes.size() < segment.label_count()) {
      const Label label = segment.label(passes.size());
      const auto get = [&](TableColumn column) { return OfLabel(label, column); };
      passes.push_back(PassesConditions(scan, IsOfLabel, get) ? 1 : 0);
    }
    return &passes;
  };
  for (const std::span<const SelectedStrip> strips : SplitByTrack(strips_.all())) {
    const SourceTrack track{strips.front().source, strips.front().entry->track};
    const auto get = [&](TableColumn column) { return OfTrack(track, column); };
    if (!PassesConditions(scan, IsOfTrack, get)) continue;
    for (const SelectedStrip& strip : strips) {
      const std::vector<uint8_t>* labels = tests_labels ? labels_of(*strip.segment) : nullptr;
      const auto passes = [&](const LabelCount& count) {
        return count.label < labels->size() && (*labels)[count.label] != 0;
      };
      if (labels == nullptr || std::ranges::any_of(strip.strip().label_counts(), passes)) {
        found.strips.push_back({&strip, labels});
      }
    }
  }
  return found;
}

std::span<const WorkerTracks> StoreView::workers() {
  if (!workers_) {
    workers_ = GatherWorkers(*selection_);
    std::ranges::stable_sort(*workers_, {}, [](const WorkerTracks& own) {
      return std::tuple<absl::string_view, int32_t, absl::string_view>(
          own.worker.run(), own.worker.rank(), own.path());
    });
    job_ends_.emplace(*workers_);
    for (const WorkerTracks& given : *workers_) {
      const WorkerTracks& worker =
          given.echo ? whole_echoes_.emplace_back(WithItsSteps(given)) : given;
      for (const SourceTrack& track : worker.tracks) worker_of_track_[&track.track()] = &worker;
    }
  }
  return *workers_;
}

std::shared_ptr<const std::vector<Step>> StoreView::StepsOf(const WorkerTracks& worker) {
  constexpr size_t kMostKept = 1'000'000;
  if (const auto known = steps_.find(&worker); known != steps_.end()) return known->second;
  if (kept_steps_ > kMostKept) {
    steps_.clear();
    kept_steps_ = 0;
  }
  const SharedDetails::Scope scope(SharedDetailsOf(*worker.source));
  const auto steps = std::make_shared<std::vector<Step>>(FindAllSteps(worker, *job_ends_));
  kept_steps_ += steps->size();
  return steps_[&worker] = steps;
}

std::optional<int64_t> StoreView::StepNumberOf(const FoundEvent& event) {
  workers();
  const auto worker = worker_of_track_.find(&event.strip.track());
  if (worker == worker_of_track_.end()) return std::nullopt;
  const auto steps = StepsOf(*worker->second);
  const Step* step = StepOf(*steps, event);
  return step == nullptr ? std::nullopt : std::optional(step->number);
}

Datum IdDatum(const Source& source, const EventKey& key, std::string* buffer) {
  FormatEventId({source.info.id, source.info.generation, key}, buffer);
  return Datum::Text(*buffer);
}

}  // namespace tracectl
