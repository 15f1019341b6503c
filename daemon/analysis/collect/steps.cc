#include "daemon/analysis/collect/steps.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <map>
#include <numeric>
#include <utility>

#include "absl/strings/match.h"
#include "daemon/analysis/names.h"

namespace tracectl {
namespace {

constexpr absl::string_view kXlaStepArg = "step_num";

struct Recurrence {
  int64_t count = 0;
  std::pair<int64_t, uint64_t> first = {kMaxTime, 0};  // Start and ordinal.
};

// Reads no rows but each strip's first, so a name's first start is right only where it leads its
// strip. The first phase of a step does.
std::map<std::string, Recurrence> CountPhases(const WorkerTracks& log) {
  std::map<std::string, Recurrence> phases;
  for (const SourceTrack& track : log.Of(EventKind::kSlice)) {
    for (const SelectedStrip& strip : StripsOf(track, {})) {
      const std::optional<Row> first = strip.strip().At(0);
      for (const LabelCount& count : strip.strip().label_counts()) {
        const Label label = strip.segment->label(count.label);
        if (!IsLoggedPhase(label)) continue;
        Recurrence& phase = phases[std::string(label.name)];
        phase.count += count.count;
        if (first && first->label == count.label) {
          phase.first = std::min(phase.first, {first->start_ns, first->ordinal});
        }
      }
    }
  }
  std::erase_if(phases, [](const auto& phase) { return IsPause(phase.first); });
  return phases;
}

// Empty unless all anchors have one. Ids that keep starting again number something else, such as
// micro-batches.
std::vector<int64_t> GivenNumbers(std::span<const FoundEvent> anchors, ArgReader* args) {
  constexpr size_t kShortestEpoch = 20;
  std::vector<int64_t> numbers;
  size_t restarts = 0;
  for (const FoundEvent& anchor : anchors) {
    std::optional<int64_t> number = ProfilerStepNumber(LabelOf(anchor).name);
    if (!number) number = args->Integer(anchor, "step");
    if (!number) number = args->Integer(anchor, kXlaStepArg);
    if (!number) {
      number = args->Integer(anchor, "id");
      restarts += !numbers.empty() && number < numbers.back();
    }
    if (!number || restarts > 1 + anchors.size() / kShortestEpoch) return {};
    numbers.push_back(*number);
  }
  return numbers;
}

std::vector<int64_t> CountedNumbers(const WorkerTracks& worker,
                                    std::span<const FoundEvent> anchors) {
  const absl::string_view name = LabelOf(anchors.front()).name;
  std::vector<int64_t> numbers(anchors.size());
  std::iota(numbers.begin(), numbers.end(),
            FindEvents(worker.Of(EventKind::kSlice), {.end_ns = anchors.front().row.start_ns},
                       [&](Label label) { return label.name == name; })
                .size());
  return numbers;
}

// A `step` slice says how many steps it covers. Any other step lasts until the next.
void CountCoveredSteps(std::span<Step> steps, ArgReader* args) {
  constexpr int64_t kMostStepsPerLine = 1'000'000;
  for (size_t i = 0; i < steps.size(); ++i) {
    std::optional<int64_t> covered = args->Integer(steps[i].anchor, "steps");
    if (!covered && i + 1 < steps.size()) {
      covered = static_cast<uint64_t>(steps[i + 1].number) - steps[i].number;
    }
    if (covered >= 1 && covered <= kMostStepsPerLine) steps[i].steps = *covered;
  }
}

// JAX's StepTraceAnnotation has a name of the user's choice, so only its args tell. Empty if there
// is none. Where several names have step numbers, the commonest is training's.
std::string ChooseXlaAnchor(std::span<const SourceTrack> threads) {
  std::map<std::string, int64_t> counts;  // 0 for a name that is no step.
  ArgReader args;
  const auto is_no_frame = [](Label label) { return !absl::StartsWith(label.name, "$"); };
  for (const FoundEvent& slice : FindEvents(threads, {}, is_no_frame)) {
    const auto [entry, first] = counts.try_emplace(std::string(LabelOf(slice).name));
    if (first ? args.Integer(slice, kXlaStepArg).has_value() : entry->second > 0) ++entry->second;
  }
  const auto commonest =
      std::ranges::max_element(counts, {}, [](auto& name) { return name.second; });
  return commonest != counts.end() && commonest->second > 0 ? commonest->first : "";
}

// For a worker with no profiler steps.
std::string ChooseAnyAnchor(const WorkerTracks& worker) {
  if (worker.from_log) return ChooseAnchor(worker);
  const bool from_xla = worker.sources.front()->info.reader == "xla";
  const std::string name = from_xla ? ChooseXlaAnchor(worker.Of(EventKind::kSlice)) : "";
  return name.empty() ? std::string(kStepName) : name;
}

}  // namespace

int64_t Step::step_ns() const {
  const int64_t own_ns = EndOf(anchor) - start_ns();
  const bool covers = LabelOf(anchor).name == kStepName && own_ns >= period_ns() / 2;
  return (covers ? own_ns : period_ns()) / steps;
}

bool IsLoggedPhase(Label label) {
  return label.name != kHungCollectiveName && !absl::StartsWith(label.category, "cuda");
}

std::string ChooseAnchor(const WorkerTracks& log) {
  const std::map<std::string, Recurrence> phases = CountPhases(log);
  if (phases.contains(std::string(kStepName))) return std::string(kStepName);
  std::vector<int64_t> counts;
  counts.reserve(phases.size());
  for (const auto& [name, phase] : phases) counts.push_back(phase.count);
  std::ranges::sort(counts);
  if (counts.empty() || counts.back() < 2) return "";
  // Phases far rarer than the commonest belong to start-up or to epochs.
  const auto regular = std::ranges::upper_bound(counts, std::max<int64_t>(1, counts.back() / 64));
  const int64_t steps = regular[(counts.end() - regular) / 2];
  return std::ranges::min_element(phases, {},
                                  [&](const auto& phase) {
                                    const bool in_each_step =
                                        std::abs(phase.second.count - steps) <= 1 + steps / 50;
                                    return std::pair(!in_each_step, phase.second.first);
                                  })
      ->first;
}

std::vector<Step> NumberSteps(const WorkerTracks& worker, std::span<const FoundEvent> anchors,
                              ArgReader* args) {
  if (anchors.empty()) return {};
  std::vector<int64_t> numbers = GivenNumbers(anchors, args);
  if (numbers.empty()) numbers = CountedNumbers(worker, anchors);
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
  const std::vector<SourceTrack> tracks = worker.Of(EventKind::kSlice);
  std::vector<FoundEvent> anchors;
  if (!worker.from_log) {
    anchors = FindEvents(tracks, range,
                         [](Label label) { return ProfilerStepNumber(label.name).has_value(); });
  }
  if (anchors.empty()) {
    const std::string name = ChooseAnyAnchor(worker);
    anchors = FindEvents(tracks, range, [&](Label label) {
      return !name.empty() && label.name == name && label.category != "python_function";
    });
  }
  ArgReader args;
  return NumberSteps(worker, anchors, &args);
}

bool RestartsAt(const WorkerTracks& log, const FoundEvent& previous, const FoundEvent& next,
                ArgReader* args) {
  if (args->Integer(next, "restarted")) return true;
  const SourceInfo& before = previous.strip.source->info;
  const SourceInfo& after = next.strip.source->info;
  if (before.extent.last_ns < after.extent.first_ns) {
    // A job may also open another file with each epoch, and count on.
    const std::vector<int64_t> numbers = GivenNumbers(std::array{previous, next}, args);
    if (before.path == after.path || (!numbers.empty() && numbers[1] < numbers[0])) return true;
  }
  const TimeRange between{previous.row.start_ns, next.row.start_ns};
  const auto ends_the_job = [](Label label) {
    if (label.category != kFailureCategory) return label.name == kFinishedName;
    const FailureKind kind = ClassifyFailure(label.name);
    return kind != FailureKind::kOwnError && kind != FailureKind::kBadResult;
  };
  if (!FindEvents(log.Of(EventKind::kInstant), between, ends_the_job).empty()) return true;

  const std::vector<SourceTrack> tracks = log.Of(EventKind::kSlice);
  return std::ranges::any_of(FindEvents(tracks, between, IsLoggedPhase), [&](const auto& slice) {
    if (!IsOpen(slice) || slice.row.start_ns < between.begin_ns) return false;
    if (IsInputPhase(LabelOf(slice).name)) return false;  // Each epoch's last load fails.
    const auto same = [&](Label label) { return label.name == LabelOf(slice).name; };
    const std::vector<FoundEvent> latest = FindLastEvents(tracks, kMaxTime, 1, same);
    return !latest.empty() && latest.back().row.start_ns >= between.end_ns;
  });
}

std::optional<size_t> StepAt(std::span<const Step> steps, int64_t time_ns) {
  const auto next = std::ranges::upper_bound(steps, time_ns, {}, &Step::start_ns);
  if (next == steps.begin()) return std::nullopt;
  const Step& step = next[-1];
  if (time_ns >= step.end_ns && step.anchor.strip.source->info.format != SourceFormat::kLog) {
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
  const FoundEvent& border = LabelOf(next).name == kStepName ? steps[*index - 1].anchor : next;
  return slice.row.ordinal < border.row.ordinal ? *index - 1 : *index;
}

}  // namespace tracectl
