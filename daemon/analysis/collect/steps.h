#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "daemon/analysis/collect/arg_reader.h"
#include "daemon/analysis/collect/events.h"

namespace tracectl {

// A step lasts from one anchor to the next. In a trace the anchor is "ProfilerStep#N", or JAX's
// step annotation. In a log it is `step` or, failing that, the first of the phases that recur
// together.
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

// The name of a log's anchor, chosen from the whole log. Empty if nothing recurs.
std::string ChooseAnchor(const WorkerTracks& log);

// Makes steps of `anchors`, which are consecutive ones of `worker`.
std::vector<Step> NumberSteps(const WorkerTracks& worker, std::span<const FoundEvent> anchors,
                              ArgReader* args);

// The steps whose anchors overlap `range`, in order.
std::vector<Step> FindSteps(const WorkerTracks& worker, TimeRange range);

// Whether a log's job ended between two of its anchors, so that `next` is of a new attempt: the log
// was begun anew, said that training was over or began again, or left a phase unfinished and
// started it again.
bool RestartsAt(const WorkerTracks& log, const FoundEvent& previous, const FoundEvent& next,
                ArgReader* args);

// The index of the step that `time_ns` lies in. A log's last step takes all that follows it.
std::optional<size_t> StepAt(std::span<const Step> steps, int64_t time_ns);
// Likewise. Where a slice of no length lies between two steps, the order of the lines decides.
std::optional<size_t> StepOfLogged(std::span<const Step> steps, const FoundEvent& slice);

}  // namespace tracectl
