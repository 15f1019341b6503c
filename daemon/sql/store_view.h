#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/node_hash_map.h"
#include "daemon/analysis/collect/restarts.h"
#include "daemon/analysis/collect/steps.h"
#include "daemon/query/events/args_reader.h"
#include "daemon/sql/rows.h"
#include "daemon/sql/slice_measures.h"

namespace tracectl {

// The selected strips that pass a scan's conditions on tracks and labels.
struct CandidateStrips {
  struct Candidate {
    const SelectedStrip* strip = nullptr;
    // Whether each label of its segment passes. Null if all do.
    const std::vector<uint8_t>* labels = nullptr;
  };

  // Those of a track are adjacent.
  std::vector<Candidate> strips;
  absl::node_hash_map<const Segment*, std::vector<uint8_t>> labels;
};

// One snapshot, and all that the scans of one query work out about it. A join scans a table again
// for each row of another, so whatever a scan needs to begin is kept here. Not thread-safe.
class StoreView {
 public:
  // `cancellation` is borrowed.
  StoreView(std::unique_ptr<Selection> selection, const Cancellation& cancellation);

  const Selection& selection() const { return *selection_; }
  const Cancellation& cancellation() const { return cancellation_; }
  const SelectedStrips& strips() const { return strips_; }
  SliceMeasures& measures() { return measures_; }

  void AppendArgs(const FoundEvent& event, std::string* out);

  // Whether or not the filter selects it. Unset if `id` names no event.
  std::optional<FoundEvent> FindById(absl::string_view id) const;

  // The value of a column that IsOfTrack(), or IsOfLabel().
  Datum OfTrack(SourceTrack track, TableColumn column);
  static Datum OfLabel(const Label& label, TableColumn column);

  std::shared_ptr<const CandidateStrips> CandidatesOf(const v1::TableScan& scan);

  std::span<const WorkerTracks> workers();
  std::shared_ptr<const std::vector<Step>> StepsOf(const WorkerTracks& worker);
  // The number of the step that an event belongs to.
  std::optional<int64_t> StepNumberOf(const FoundEvent& event);

 private:
  const v1::Track& Described(SourceTrack track);
  SharedDetails* SharedDetailsOf(const Source& source);
  CandidateStrips FindCandidates(const v1::TableScan& scan);

  const std::unique_ptr<Selection> selection_;
  const Cancellation& cancellation_;
  const SelectedStrips strips_;
  SliceMeasures measures_;
  ArgsReader args_;
  SharedDetails details_of_logs_;
  absl::node_hash_map<const Track*, v1::Track> described_;
  // By their conditions, serialised.
  absl::flat_hash_map<std::string, std::shared_ptr<const CandidateStrips>> candidates_;
  std::optional<std::vector<WorkerTracks>> workers_;
  std::optional<JobEnds> job_ends_;
  std::deque<WorkerTracks> whole_echoes_;
  absl::flat_hash_map<const Track*, const WorkerTracks*> worker_of_track_;
  absl::flat_hash_map<const WorkerTracks*, std::shared_ptr<const std::vector<Step>>> steps_;
  size_t kept_steps_ = 0;
};

// An event's id, in `buffer`.
Datum IdDatum(const Source& source, const EventKey& key, std::string* buffer);

}  // namespace tracectl
