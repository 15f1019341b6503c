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
    ForEachStrip(track, [&](const SelectedStrip& strip) {
      for (const LabelCount& count : strip.strip().label_counts()) {
        const Label label = strip.segment->label(count.label);
        const bool is_step = label.role == Role::kStep;
        if (!is_step && !(worker.from_log && IsLoggedPhase(label))) continue;
        Recurrence& phase = phases[is_step ? WithoutNumber(label.name) : label.name];
        phase.role = label.role;
        phase.numbered = is_step && NumberInName(label.name);
        phase.count += count.count;
        if (phase.first.first < strip.entry->first_start_ns) continue;
        if (const auto first = strip.strip().At(0); first && first->label == count.label) {
          phase.first = std::min(phase.first, {first->start_ns, first->ordinal});
        }
      }
    });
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

// What an anchor's name and args say of its step.
struct Claim {
  int64_t number = 0;
  std::optional<int64_t> covered;  // How many steps it stands for.
};

// Reading args takes far longer than all else. So where the two ends and the middle of a stretch
// of a log count up evenly, the anchors in between are taken to do so too.
class ClaimReader {
 public:
  ClaimReader(std::span<const FoundEvent> anchors, bool from_log, ArgsReader* args)
      : anchors_(anchors), from_log_(from_log), args_(*args), claims_(anchors.size()) {}

  // Empty unless all anchors have a number.
  std::vector<Claim> ReadAll() && {
    const size_t last = anchors_.size() - 1;
    if (!Read(0) || !Read(last) || !ReadBetween(0, last)) claims_.clear();
    return std::move(claims_);
  }

 private:
  bool Read(size_t index) {
    const std::optional<int64_t> number = GivenNumber(anchors_[index], &args_);
    claims_[index] = {number.value_or(0), args_.Integer(anchors_[index], "steps")};
    return number.has_value();
  }

  bool ReadBetween(size_t first, size_t last) {
    if (last - first < 2) return true;
    const size_t middle = std::midpoint(first, last);
    if (!Read(middle)) return false;
    const Claim& start = claims_[first];
    const auto stride_to = [&](size_t index) {
      return (1.0L * claims_[index].number - start.number) / (index - first);
    };
    const auto stride = stride_to(last);
    bool even = from_log_ && stride >= 1 && stride == stride_to(middle) &&
                start.covered == claims_[middle].covered && start.covered == claims_[last].covered;
    if (even && stride != start.covered.value_or(1)) {
      if (!Read(first + 1)) return false;
      even = stride == stride_to(first + 1);
    }
    if (!even) return ReadBetween(first, middle) && ReadBetween(middle, last);
    for (size_t i = first + 1; i < last; ++i) {
      claims_[i] = {static_cast<int64_t>(start.number + stride * (i - first)), start.covered};
    }
    return true;
  }

  const std::span<const FoundEvent> anchors_;
  const bool from_log_;
  ArgsReader& args_;
  std::vector<Claim> claims_;
};

// Ids that keep starting again number something else than steps, such as micro-batches.
bool AreOtherIds(std::span<const FoundEvent> anchors, std::span<const Claim> claims,
                 ArgsReader* args) {
  constexpr size_t kShortestEpoch = 20;
  size_t restarts = 0;
  for (size_t i = 1; i < claims.size(); ++i) {
    const int64_t number = claims[i].number;
    restarts += number < claims[i - 1].number && number == args->Integer(anchors[i], "id");
    if (restarts > 1 + anchors.size() / kShortestEpoch) return true;
  }
  return false;
}

std::vector<FoundEvent> FindAnchors(const WorkerTracks& worker, const Rhythm& rhythm,
                                    TimeRange range) {
  if (rhythm.empty()) return {};
  return FindEvents(worker.Of(EventKind::kSlice), range,
                    [&](Label label) { return rhythm.IsAnchor(label); });
}

// A `step` slice says how many steps it covers. Any other step lasts until the next.
void SetCovered(std::optional<int64_t> covered, Step& step) {
  constexpr int64_t kMostStepsPerLine = 1'000'000;
  if (covered >= 1 && covered <= kMostStepsPerLine) step.steps = *covered;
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
  if (worker.rhythm) return *worker.rhythm;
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
  if (!rhythm.marked && rhythm.in_every_step.contains(worker.usual_anchor)) {
    rhythm.anchor = worker.usual_anchor;
  }
  return rhythm;
}

std::vector<FoundEvent> FindLastAnchors(const WorkerTracks& worker, const Rhythm& rhythm,
                                        int64_t end_ns, size_t count) {
  count = std::min(count, worker.recent_steps);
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
  std::vector<Claim> claims = ClaimReader(anchors, worker.from_log, args).ReadAll();
  if (claims.empty() || AreOtherIds(anchors, claims, args)) {
    claims.resize(anchors.size());
    int64_t number = CountEventsBefore(worker.Of(EventKind::kSlice), anchors.front().row.start_ns,
                                       [&](Label label) { return rhythm.IsAnchor(label); });
    for (Claim& claim : claims) claim.number = number++;
  }
  std::vector<Step> steps;
  steps.reserve(anchors.size());
  std::optional<int64_t> covered;  // By the last of `steps`.
  for (size_t i = 0; i < anchors.size(); ++i) {
    const int64_t number = claims[i].number;
    uint32_t round = 0;
    if (!steps.empty()) {
      Step& previous = steps.back();
      const bool same = number == previous.number;
      previous.end_ns = same ? EndOf(anchors[i]) : anchors[i].row.start_ns;
      if (same) continue;
      round = previous.round + (number < previous.number);
      if (!covered) SetCovered(static_cast<uint64_t>(number) - previous.number, previous);
    }
    covered = claims[i].covered;
    SetCovered(covered, steps.emplace_back(anchors[i], number, round, 1, EndOf(anchors[i])));
  }
  return steps;
}

std::vector<Step> FindSteps(const WorkerTracks& worker, TimeRange range) {
  const Rhythm rhythm = FindRhythm(worker);
  ArgsReader args;
  return NumberSteps(worker, rhythm,
                     worker.recent_only() ? FindLastAnchors(worker, rhythm, range.end_ns, SIZE_MAX)
                                          : FindAnchors(worker, rhythm, range),
                     &args);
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
