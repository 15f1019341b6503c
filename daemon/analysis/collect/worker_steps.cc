#include <algorithm>
#include <bit>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/node_hash_map.h"
#include "absl/strings/str_cat.h"
#include "daemon/analysis/collect/collectors.h"
#include "daemon/analysis/collect/launches.h"
#include "daemon/analysis/collect/restarts.h"
#include "daemon/analysis/collect/steps.h"
#include "daemon/analysis/measures/phase_names.h"
#include "daemon/index/nesting.h"
#include "daemon/query/events/args_reader.h"
#include "daemon/query/keys.h"
#include "present/wording/workers.h"

namespace tracectl {
namespace {

constexpr size_t kLatestSteps = 1000;
constexpr size_t kSampledSteps = 1000;
constexpr size_t kMostPhasesPerWorker = 512;

// Whether a sample of one in 2^level holds a step. It goes by the number, so that all ranks keep
// the same steps, and by a hash of it, so that no period of the job's can hide from it.
bool IsSampled(int64_t number, int level) {
  return std::countl_zero(static_cast<uint64_t>(number) * 0x9e3779b97f4a7c15) >= level;
}

// Fills one WorkerSteps.
class StepRecorder {
 public:
  StepRecorder(const Collection& from, const WorkerTracks& worker, v1::WorkerSteps* out)
      : from_(from), worker_(worker), out_(*out), range_(from.selection.range()) {}

  // Returns false if the worker has no steps in the range.
  bool RecordSteps();
  void RecordWholeTrace();
  void RecordLogPhases();
  void RecordTracePhases();
  void RecordCollectives();

 private:
  // Remembers its phase, because most slices repeat a few names.
  struct Name {
    std::string text;
    v1::WorkerSteps::Phase* phase = nullptr;
  };
  struct Names {
    Name own;
    Name after;  // Of the time that follows it.
  };

  void AddStep(const Step& step, uint32_t weight);
  // Among the recorded steps.
  std::optional<int> IndexAt(int64_t time_ns) const;
  std::vector<FoundEvent> SelectedSlices(std::span<const SourceTrack> tracks,
                                         absl::FunctionRef<bool(Label)> wanted) const;
  void AddTime(Name& name, const FoundEvent& slice, int64_t time_ns, bool between);
  v1::WorkerSteps::Phase* FindOrAddPhase(const std::string& name, const FoundEvent& slice,
                                         int index, bool between);
  void AddSelfTimes(std::span<const FoundEvent> slices);
  void AddCollective(const FoundEvent& slice, ArgsReader* args);
  Names& NamesOf(const FoundEvent& slice);

  const Collection& from_;
  const WorkerTracks& worker_;
  v1::WorkerSteps& out_;
  TimeRange range_;  // In which phases are looked for.
  std::vector<Step> steps_;
  std::vector<std::optional<int>> indexes_;  // By step.
  absl::flat_hash_map<std::string, v1::WorkerSteps::Phase*> phases_;
  absl::flat_hash_map<std::string, v1::WorkerSteps::Group*> groups_;
  absl::node_hash_map<std::pair<absl::string_view, bool>, Names>
      names_;  // By label, and if a step.
  absl::flat_hash_map<std::pair<const Segment*, uint32_t>, Names*> names_by_index_;
  mutable size_t near_step_ = 0;  // Slices come in order, so the next is likely in it too.
};

bool StepRecorder::RecordSteps() {
  const TimeRange range = from_.selection.range();
  steps_ = FindSteps(worker_, range);
  std::erase_if(steps_, [&](const Step& step) { return step.start_ns() < range.begin_ns; });
  if (steps_.empty()) return false;
  if (worker_.recent_only()) range_.begin_ns = steps_.front().start_ns();
  std::vector<bool> restarts(steps_.size());
  for (const size_t i : EndStepsAtRestarts(worker_, steps_, from_.job_ends)) restarts[i] = true;
  if (worker_.from_log) EndAttemptWith(worker_, steps_.back(), range.end_ns);
  for (auto* column : {out_.mutable_numbers(), out_.mutable_starts_ns(), out_.mutable_periods_ns(),
                       out_.mutable_step_ns()}) {
    column->Reserve(static_cast<int>(std::min(steps_.size(), kLatestSteps)));
  }
  indexes_.reserve(steps_.size());
  const size_t older = steps_.size() - std::min(steps_.size(), kLatestSteps);
  const int level = std::bit_width(older / kSampledSteps);
  uint32_t weight = 0;
  for (size_t i = 0; i < steps_.size(); ++i) {
    const Step& step = steps_[i];
    out_.set_total_steps(out_.total_steps() + step.steps);
    ++weight;
    indexes_.emplace_back();
    if (i > 0 && i < older && !restarts[i] && !IsSampled(step.number, level)) continue;
    indexes_.back() = out_.numbers_size();
    AddStep(step, std::exchange(weight, 0));
  }
  out_.set_track_key(SpotOf(steps_.front().anchor).track_key());
  return true;
}

void StepRecorder::RecordWholeTrace() {
  const TimeRange range = from_.selection.range();
  const Extent extent = worker_.extent();
  const int64_t start_ns = std::max(extent.first_ns, range.begin_ns);
  const int64_t end_ns = std::min(extent.last_ns, range.end_ns);
  if (start_ns >= end_ns) return;
  out_.add_numbers(-1);
  out_.add_rounds(0);
  out_.add_starts_ns(start_ns);
  out_.add_periods_ns(SaturatingAdd(end_ns, -start_ns));
  out_.add_step_ns(out_.periods_ns(0));
  out_.add_weights(1);
}

void StepRecorder::AddStep(const Step& step, uint32_t weight) {
  out_.add_numbers(step.number);
  out_.add_rounds(step.round);
  out_.add_starts_ns(step.start_ns());
  out_.add_periods_ns(step.period_ns());
  out_.add_step_ns(step.step_ns());
  out_.add_weights(weight);
}

std::optional<int> StepRecorder::IndexAt(int64_t time_ns) const {
  if (steps_.empty()) return 0;
  const Step& near = steps_[near_step_];
  if (time_ns >= near.start_ns() && time_ns < near.end_ns) return indexes_[near_step_];
  const std::optional<size_t> step = StepAt(steps_, time_ns);
  near_step_ = step.value_or(0);
  return step ? indexes_[*step] : std::nullopt;
}

std::vector<FoundEvent> StepRecorder::SelectedSlices(std::span<const SourceTrack> tracks,
                                                     absl::FunctionRef<bool(Label)> wanted) const {
  std::vector<FoundEvent> slices = FindEvents(tracks, range_, wanted);
  std::erase_if(slices, [&](const FoundEvent& slice) {
    return IsOpen(slice) || !from_.strips.Selects(slice);
  });
  return slices;
}

StepRecorder::Names& StepRecorder::NamesOf(const FoundEvent& slice) {
  Names*& known = names_by_index_[{slice.strip.segment, slice.row.label}];
  if (known != nullptr) return *known;
  const Label label = LabelOf(slice);
  const auto [names, added] = names_.try_emplace({label.name, label.role == Role::kStep});
  known = &names->second;
  if (added) {
    known->own.text = label.role == Role::kStep ? kWholeStep : FoldName(label.name);
    known->after.text = AfterPhase(known->own.text);
  }
  return *known;
}

v1::WorkerSteps::Phase* StepRecorder::FindOrAddPhase(const std::string& name,
                                                     const FoundEvent& slice, int index,
                                                     bool between) {
  if (const auto known = phases_.find(name); known != phases_.end()) return known->second;
  if (phases_.size() >= kMostPhasesPerWorker && name != kOtherPhases) {
    return FindOrAddPhase(kOtherPhases, slice, index, /*between=*/false);
  }
  v1::WorkerSteps::Phase& phase = *out_.add_phases();
  phase.set_name(name);
  phase.set_track_key(TrackKey(slice.strip.source->info.id, slice.strip.entry->track));
  phase.set_between(between);
  if (!between && name != kOtherPhases) phase.set_role(std::string(RoleName(LabelOf(slice).role)));
  phase.set_offset_ns((between ? EndOf(slice) : slice.row.start_ns) - out_.starts_ns(index));
  phase.mutable_self_ns()->Resize(out_.numbers_size(), -1);
  return phases_[name] = &phase;
}

void StepRecorder::AddTime(Name& name, const FoundEvent& slice, int64_t time_ns, bool between) {
  const std::optional<int> index = IndexAt(slice.row.start_ns);
  if (!index) return;
  if (name.phase == nullptr) name.phase = FindOrAddPhase(name.text, slice, *index, between);
  int64_t& self_ns = name.phase->mutable_self_ns()->at(*index);
  self_ns = SaturatingAdd(std::max<int64_t>(self_ns, 0), time_ns);
}

void StepRecorder::AddSelfTimes(std::span<const FoundEvent> slices) {
  const auto done = [&](const Nesting<const FoundEvent*>::Slice& slice, const auto* /*parent*/) {
    AddTime(NamesOf(*slice.tag).own, *slice.tag, slice.self_ns(), /*between=*/false);
  };
  Nesting<const FoundEvent*> nesting;
  for (const FoundEvent& slice : slices) nesting.Add(slice.row, &slice, done);
  nesting.Finish(done);
}

void StepRecorder::RecordLogPhases() {
  std::vector<FoundEvent> slices = SelectedSlices(worker_.Of(EventKind::kSlice), IsLoggedPhase);
  auto next = steps_.begin();
  // An epoch or a whole run is no phase of a step.
  std::erase_if(slices, [&](const FoundEvent& slice) {
    while (next != steps_.end() && next->start_ns() <= slice.row.start_ns) ++next;
    return steps_.end() - next >= 2 && EndOf(slice) > next[1].start_ns();
  });
  AddSelfTimes(slices);
  const FoundEvent* last = nullptr;
  for (const FoundEvent& slice : slices) {
    if (last != nullptr && slice.row.start_ns >= EndOf(*last) && IndexAt(last->row.start_ns)) {
      AddTime(NamesOf(*last).after, *last, slice.row.start_ns - EndOf(*last),
              /*between=*/true);
    }
    if (last == nullptr || EndOf(slice) >= EndOf(*last)) last = &slice;
  }
}

void StepRecorder::RecordTracePhases() {
  for (const SourceTrack& thread : worker_.Of(EventKind::kSlice)) {
    AddSelfTimes(SelectedSlices({&thread, 1}, [](Label label) { return IsPhase(label.role); }));
  }
  const auto busy_alone = [](Label label) {
    return label.role == Role::kCompute || label.role == Role::kCopy;
  };
  Name compute{kGpuCompute};
  Name copies{kGpuCopies};
  for (const SourceTrack& stream : worker_.Of(EventKind::kSlice, Device::kGpu)) {
    for (const FoundEvent& work : SelectedSlices({&stream, 1}, busy_alone)) {
      AddTime(LabelOf(work).role == Role::kCompute ? compute : copies, work, work.row.payload,
              /*between=*/false);
    }
  }
}

// A CPU only enqueues the collectives that a GPU runs.
void StepRecorder::RecordCollectives() {
  ArgsReader args;
  for (const Device device : {Device::kGpu, Device::kCpu}) {
    if (!groups_.empty()) return;
    for (const FoundEvent& call :
         FindEvents(worker_.Of(EventKind::kSlice, device), from_.selection.range(),
                    [](Label label) { return IsCommunication(label.role); })) {
      if (!IsOpen(call)) AddCollective(call, &args);
    }
  }
}

void StepRecorder::AddCollective(const FoundEvent& slice, ArgsReader* args) {
  const std::optional<int> index = IndexAt(LaunchTime(slice));
  if (!index) return;
  // Older traces name no group, and then the kernel's own name is the best guess at one.
  const std::string operation =
      args->Text(slice, "Collective name").value_or(NamesOf(slice).own.text);
  const bool point_to_point = LabelOf(slice).role == Role::kPointToPoint;
  const std::string name = absl::StrCat(args->Text(slice, "Process Group Name").value_or(operation),
                                        " ", args->Text(slice, "Process Group Ranks").value_or(""),
                                        point_to_point ? " p2p" : "");
  v1::WorkerSteps::Group*& group = groups_[name];
  if (group == nullptr) {
    group = out_.add_groups();
    group->set_name(name);
    group->set_point_to_point(point_to_point);
  }
  group->add_step_indexes(*index);
  group->add_ends_ns(EndOf(slice));
  group->add_durs_ns(slice.row.payload);
}

}  // namespace

void CollectSteps(const Collection& from, bool with_phases, v1::Evidence* evidence) {
  const auto collect = [&](const WorkerTracks& worker, v1::Evidence* part) {
    if (worker.sampled) return;
    v1::WorkerSteps steps;
    *steps.mutable_worker() = worker.worker;
    steps.set_from_log(worker.from_log);
    steps.set_recent_only(worker.recent_only());
    steps.set_cut(!worker.from_log && worker.source->info.state == SourceState::kPartial);
    StepRecorder recorder(from, worker, &steps);
    if (!recorder.RecordSteps() && with_phases && !worker.from_log) recorder.RecordWholeTrace();
    if (steps.numbers().empty()) return;
    if (with_phases && worker.from_log) {
      recorder.RecordLogPhases();
    } else if (with_phases) {
      recorder.RecordTracePhases();
      recorder.RecordCollectives();
      if (steps.total_steps() == 0 && steps.phases().empty() && steps.groups().empty()) return;
    }
    *part->add_steps() = std::move(steps);
  };
  CollectFromEachWorker(from, collect, evidence);
}

}  // namespace tracectl
