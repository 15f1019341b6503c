#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "daemon/analysis/collect/workers.h"
#include "daemon/query/events/args_reader.h"

namespace tracectl {

// A step lasts from one anchor to the next. The anchor is a slice with the role `step` or, in a log
// with none, the first of the phases that recur together.
struct Step {
  FoundEvent anchor;
  // From the anchor's name, args.step, args.step_num or args.id, or else its place among the
  // anchors.
  int64_t number = 0;
  uint32_t round = 0;  // How often the numbers had started again.
  int64_t steps = 1;   // How many it stands for, where only every n-th step is logged.
  int64_t end_ns = 0;  // The next one's start; of the last, its anchor's end.

  int64_t start_ns() const { return anchor.row.start_ns; }
  int64_t period_ns() const { return end_ns - start_ns(); }
  // The time per step. The anchor's own length is exact where it covers the step.
  int64_t step_ns() const;
};

// Whether a log's slice is the job's own work, and no report of a failure or of a driver's calls.
bool IsLoggedPhase(Label label);

// How a worker's slices recur. The text lives as long as the worker's source.
struct Rhythm {
  bool empty() const { return anchor.empty(); }
  bool IsAnchor(Label label) const;
  // What happens in every step is no pause, whatever it is called.
  bool IsPause(Label label) const {
    return label.role == Role::kPause && !in_every_step.contains(label.name);
  }

  absl::string_view anchor;  // Without a number. Empty if nothing recurs.
  bool marked = false;       // The anchors have the role `step`.
  absl::flat_hash_set<absl::string_view> in_every_step;
};

// Goes by the counts of labels, and so reads next to no rows.
Rhythm FindRhythm(const WorkerTracks& worker);

// The last `count` anchors that start before `end_ns`, in order, and no more than its recent steps.
std::vector<FoundEvent> FindLastAnchors(const WorkerTracks& worker, const Rhythm& rhythm,
                                        int64_t end_ns, size_t count);

// The number that an anchor's name or args give.
std::optional<int64_t> GivenNumber(const FoundEvent& anchor, ArgsReader* args);

// Makes steps of `anchors`, which are consecutive ones of `worker`.
std::vector<Step> NumberSteps(const WorkerTracks& worker, const Rhythm& rhythm,
                              std::span<const FoundEvent> anchors, ArgsReader* args);

// The steps whose anchors overlap `range`, in order. Of a worker that is limited to its recent
// steps, the last of those that start before its end.
std::vector<Step> FindSteps(const WorkerTracks& worker, TimeRange range);

// The index of the step that `time_ns` lies in. A log's last step takes all that follows it.
std::optional<size_t> StepAt(std::span<const Step> steps, int64_t time_ns);
// Likewise. Where a slice of no length lies between two steps, the order of the lines decides.
std::optional<size_t> StepOfLogged(std::span<const Step> steps, const FoundEvent& slice);

}  // namespace tracectl
