#include "daemon/analysis/collect/steps.h"

#include <algorithm>
#include <cstdlib>
#include <map>
#include <numeric>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "daemon/analysis/measures/phase_names.h"

namespace tracectl {
namespace {

// Of "ProfilerStep#12" or "Batch 12".
std::optional<int64_t> NumberInName(absl::string_view name) {
  int64_t number = 0;
  if (!absl::SimpleAtoi(name.substr(WithoutNumber(name).size()), &number)) return std::nullopt;
  return number;
}

struct Recurrence {
  Role role = Role::kNone;
  bool numbered = false;
  int64_t count = 0;
  std::pair<int64_t, uint64_t> first = {kMaxTime, 0};  // Start and ordinal.
};
using Recurrences = std::map<absl::string_view, Recurrence>;

// Reads no rows but each strip's first, so a name's first start is right only where it leads its
// strip. The first phase of a step does.
Recurrences CountPhases(const WorkerTracks& worker) {
  Recurrences phases;
  for (const SourceTrack& track : worker.Of(EventKind::kSlice)) {
    for (const SelectedStrip& strip : StripsOf(track, {})) {
      const std::optional<Row> first = strip.strip().At(0);
      for (const LabelCount& count : strip.strip().label_counts()) {
        const Label label = strip.segment->label(count.label);
        const bool is_step = label.role == Role::kStep;
        if (!is_step && !(worker.from_log && IsLoggedPhase(label))) continue;
        Recurrence& phase = phases[is_step ? WithoutNumber(label.name) : label.name];
        phase.role = label.role;
        phase.numbered = is_step && NumberInName(label.name);
        phase.count += count.count;
        if (first && first->label == count.label) {
          phase.first = std::min(phase.first, {first->start_ns, first->ordinal});
        }
      }
    }
  }
  return phases;
}

// How many steps a log with no slices for them has; 0 if nothing recurs.
int64_t CountUnmarkedSteps(const Recurrences& phases) {
  // Phases this many times rarer than the commonest belong to start-up or to epochs.
  constexpr int64_t kRarity = 64;
  // A pause that comes this often sets the pace, if nothing else does.
  constexpr int64_t kLeastPauses = 10;
  const bool work_recurs = std::ranges::any_of(phases, [](const auto& phase) {
    return phase.second.role != Role::kPause && phase.second.count > 1;
  });
  std::vector<int64_t> counts;
  for (const auto& [name, phase] : phases) {
    if (phase.role != Role::kPause || (!work_recurs && phase.count >= kLeastPauses)) {
      counts.push_back(phase.count);
    }
  }
  std::ranges::sort(counts);
  if (counts.empty() || counts.back() < 2) return 0;
  const auto regular =
      std::ranges::upper_bound(counts, std::max<int64_t>(1, counts.back() / kRarity));
  return regular[(counts.end() - regular) / 2];
}

// Empty unless all anchors have one. Ids that keep starting again number something else, such as
// micro-batches.
std::vector<int64_t> GivenNumbers(std::span<const FoundEvent> anchors, ArgsReader* args) {
  constexpr size_t kShortestEpoch = 20;
  std::vector<int64_t> numbers;
  size_t restarts = 0;
  for (const FoundEvent& anchor : anchors) {
    const std::optional<int64_t> number = GivenNumber(anchor, args);
    if (!number) return {};
    restarts +=
        !numbers.empty() && number < numbers.back() && number == args->Integer(anchor, "id");
    if (restarts > 1 + anchors.size() / kShortestEpoch) return {};
    numbers.push_back(*number);
  }
  return numbers;
}

std::vector<FoundEvent> FindAnchors(const WorkerTracks& worker, const Rhythm& rhythm,
                                    TimeRange range) {
  if (rhythm.empty()) return {};
  return FindEvents(worker.Of(EventKind::kSlice), range,
                    [&](Label label) { return rhythm.IsAnchor(label); });
}

// A `step` slice says how many steps it covers. Any other step lasts until the next.
void CountCoveredSteps(std::span<Step> steps, ArgsReader* args) {
  constexpr int64_t kMostStepsPerLine = 1'000'000;
  for (size_t i = 0; i < steps.size(); ++i) {
    std::optional<int64_t> covered = args->Integer(steps[i].anchor, "steps");
    if (!covered && i + 1 < steps.size()) {
      covered = static_cast<uint64_t>(steps[i + 1].number) - steps[i].number;
    }
    if (covered >= 1 && covered <= kMostStepsPerLine) steps[i].steps = *covered;
  }
}

}  // namespace

int64_t Step::step_ns() const {
  const int64_t own_ns = EndOf(anchor) - start_ns();
  const bool covers = LabelOf(anchor).role == Role::kStep && own_ns >= period_ns() / 2;
  return (covers ? own_ns : period_ns()) / steps;
}

bool IsLoggedPhase(Label label) {
  return label.role != Role::kHungCollective && label.role != Role::kCall && !IsFailure(label.role);
}

bool Rhythm::IsAnchor(Label label) const {
  if (!marked) return !empty() && label.name == anchor;
  return label.role == Role::kStep && WithoutNumber(label.name) == anchor;
}

Rhythm FindRhythm(const WorkerTracks& worker) {
  constexpr int64_t kLeastStepsForAHabit = 3;
  const Recurrences phases = CountPhases(worker);
  if (phases.empty()) return {};
  // A profiler's own steps come first, then other numbered ones. The commonest are of training.
  const auto& [marker, markers] = *std::ranges::max_element(phases, {}, [](const auto& phase) {
    return std::tuple(phase.second.role == Role::kStep, absl::EndsWith(phase.first, "#"),
                      phase.second.numbered, phase.second.count);
  });
  Rhythm rhythm{.marked = markers.role == Role::kStep};
  const int64_t steps = rhythm.marked ? markers.count : CountUnmarkedSteps(phases);
  if (steps == 0) return {};
  const auto in_every_step = [&](const Recurrence& phase) {
    return std::abs(phase.count - steps) <= 1 + steps / 50 &&
           (phase.role != Role::kPause || phase.count >= kLeastStepsForAHabit);
  };
  for (const auto& [name, phase] : phases) {
    if (in_every_step(phase)) rhythm.in_every_step.insert(name);
  }
  const auto first = std::ranges::min_element(phases, {}, [&](const auto& phase) {
    return std::pair(!in_every_step(phase.second), phase.second.first);
  });
  rhythm.anchor = rhythm.marked ? marker : first->first;
  return rhythm;
}

std::vector<FoundEvent> FindLastAnchors(const WorkerTracks& worker, const Rhythm& rhythm,
                                        int64_t end_ns, size_t count) {
  if (rhythm.empty() || count == SIZE_MAX) return FindAnchors(worker, rhythm, {.end_ns = end_ns});
  return FindLastEvents(worker.Of(EventKind::kSlice), end_ns, count,
                        [&](Label label) { return rhythm.IsAnchor(label); });
}

std::optional<int64_t> GivenNumber(const FoundEvent& anchor, ArgsReader* args) {
  const Label label = LabelOf(anchor);
  const std::optional<int64_t> named = NumberInName(label.name);
  if (named && absl::EndsWith(WithoutNumber(label.name), "#")) return named;
  for (const absl::string_view key : {"step", "step_num", "id"}) {
    if (const std::optional<int64_t> number = args->Integer(anchor, key)) return number;
  }
  return label.role == Role::kStep ? named : std::nullopt;
}

std::vector<Step> NumberSteps(const WorkerTracks& worker, const Rhythm& rhythm,
                              std::span<const FoundEvent> anchors, ArgsReader* args) {
  if (anchors.empty()) return {};
  std::vector<int64_t> numbers = GivenNumbers(anchors, args);
  if (numbers.empty()) {
    numbers.resize(anchors.size());
    std::iota(numbers.begin(), numbers.end(),
              FindAnchors(worker, rhythm, {.end_ns = anchors.front().row.start_ns}).size());
  }
  std::vector<Step> steps;
  for (size_t i = 0; i < anchors.size(); ++i) {
    uint32_t round = 0;
    if (!steps.empty()) {
      Step& previous = steps.back();
      const bool same = numbers[i] == previous.number;
      previous.end_ns = same ? EndOf(anchors[i]) : anchors[i].row.start_ns;
      if (same) continue;
      round = previous.round + (numbers[i] < previous.number);
    }
    steps.push_back({anchors[i], numbers[i], round, 1, EndOf(anchors[i])});
  }
  CountCoveredSteps(steps, args);
  return steps;
}

std::vector<Step> FindSteps(const WorkerTracks& worker, TimeRange range) {
  const Rhythm rhythm = FindRhythm(worker);
  ArgsReader args;
  return NumberSteps(worker, rhythm, FindAnchors(worker, rhythm, range), &args);
}

std::optional<size_t> StepAt(std::span<const Step> steps, int64_t time_ns) {
  const auto next = std::ranges::upper_bound(steps, time_ns, {}, &Step::start_ns);
  if (next == steps.begin()) return std::nullopt;
  const Step& step = next[-1];
  if (time_ns >= step.end_ns && !step.anchor.strip.process().logged) {
    return std::nullopt;
  }
  return next - 1 - steps.begin();
}

std::optional<size_t> StepOfLogged(std::span<const Step> steps, const FoundEvent& slice) {
  const std::optional<size_t> index = StepAt(steps, slice.row.start_ns);
  if (!index || *index == 0 || slice.row.payload != 0) return index;
  const FoundEvent& next = steps[*index].anchor;
  if (next.row.start_ns != slice.row.start_ns || next.strip.source != slice.strip.source) {
    return index;
  }
  // The line of a `step` comes at its end, and that of a phase at its start.
  const FoundEvent& border = LabelOf(next).role == Role::kStep ? steps[*index - 1].anchor : next;
  return slice.row.ordinal < border.row.ordinal ? *index - 1 : *index;
}

}  // namespace tracectl
