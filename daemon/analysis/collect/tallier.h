#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "daemon/analysis/collect/collectors.h"
#include "daemon/analysis/collect/indirect_work.h"
#include "daemon/analysis/collect/steps.h"
#include "daemon/analysis/collect/track_window.h"
#include "daemon/analysis/measures/duration_histogram.h"
#include "daemon/analysis/measures/tally.h"
#include "daemon/model/label_table.h"
#include "daemon/query/events/args_reader.h"

namespace tracectl {

// What is the same for all the slices of a track.
struct TalliedTrack {
  SourceTrack track;
  const v1::StatsRow* keys = nullptr;  // Its rank and its name, where those are keys.
  std::span<const Step> steps;         // Empty unless the step is a key.
  const v1::EvidenceRequest::Attempts* attempts = nullptr;  // Null if its run had only one.
  std::span<const Launch> launches;
  const IndirectWork* indirect = nullptr;
  std::span<const SelectedStrip> selected;
  std::vector<SelectedStrip> strips;  // Selected or not, since children may be left out.
};

// Null if the worker's run had only one attempt.
const v1::EvidenceRequest::Attempts* AttemptsOf(const v1::EvidenceRequest::Tallies& request,
                                                const WorkerTracks& worker);
// Counts from 1; 0 if either is null.
uint32_t AttemptOf(const v1::EvidenceRequest::Attempts* attempts, const Step* step);

// One thread's running totals.
class Tallier {
 public:
  Tallier(const Collection& from, const v1::EvidenceRequest::Tallies& request);

  // `strips` are at least those of the track's that overlap the window.
  void AddWindow(const TalliedTrack& track, std::span<const SelectedStrip> strips,
                 TimeRange window);

  // Adds what it has counted to `sums`.
  void AddTo(TallySums* sums) const;

 private:
  struct Totals {
    // Of the ordinary slices; see AddOrdinary().
    uint64_t ordinary_ns = 0;
    uint64_t ordinary_covered_ns = 0;
    int64_t min_ns = kMaxTime;
    int64_t longest_ordinary_ns = -1;
    DurationHistogram durations;
    // These are wide, since a few absurd durations would overflow 64 bits.
    __int128 total_ns = 0;
    __int128 covered_ns = 0;
    __int128 launched_ns = 0;
    FoundEvent longest{.row = {.payload = -1}};
    __int128 backward_ns = 0;
    __int128 flops_ns = 0;
    double flops = 0;
  };
  using ArgValues = std::vector<std::string>;
  // The row's other keys, the attempt, the step, the args, the name, and whether it is GPU work.
  using Key = std::tuple<const v1::StatsRow*, uint32_t, std::optional<int64_t>, const ArgValues*,
                         uint32_t, bool>;
  // Remembers where the slices of one label go, for as long as the track, step and args stay.
  struct Slot {
    uint64_t context = 0;
    uint64_t ordinary_context = 0;  // The same, if its slices can be ordinary.
    Totals* totals = nullptr;       // Null if the label is not selected.
    uint32_t name = 0;
    bool named = false;
    bool has_self_time = true;
    Role role = Role::kNone;
    bool gathers = false;  // Each of its slices needs Gather().
  };

  void AddRun(const TalliedTrack& track, const TrackWindow::Run& run, TimeRange window);
  uint32_t AddOrdinary(std::span<const Slot> slots, uint32_t begin, uint32_t end, int64_t until_ns);
  void Gather(const TalliedTrack& track, const FoundEvent& slice, const Slot& slot);
  const ArgValues* ArgValuesOf(const FoundEvent& slice);
  void EnterContext(const TalliedTrack& track, const Step* step, const ArgValues* args);
  void FillSlot(const SelectedStrip& strip, uint32_t label, Slot* slot);

  const Collection& from_;
  const v1::EvidenceRequest::Tallies& request_;
  const bool by_name_;
  const bool by_module_;
  ArgsReader args_;
  std::set<ArgValues> arg_values_;
  TrackWindow window_;
  LabelTable names_;
  std::deque<Totals> storage_;
  absl::flat_hash_map<Key, Totals*> totals_;
  absl::flat_hash_map<const Segment*, std::vector<Slot>> slots_;
  uint64_t context_ = 0;
  const TalliedTrack* context_track_ = nullptr;
  const Step* context_step_ = nullptr;
  const ArgValues* context_args_ = nullptr;
};

}  // namespace tracectl
