#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/time/clock.h"
#include "daemon/analysis/collect/collectors.h"
#include "daemon/analysis/collect/sample_history.h"
#include "daemon/analysis/collect/sampled_process.h"
#include "daemon/analysis/collect/silence.h"
#include "daemon/analysis/measures/sample_times.h"
#include "daemon/analysis/measures/statistics.h"

namespace tracectl {
namespace {

using v1::Position;

Position::Activity ActivityOf(Role role) {
  switch (role) {
    case Role::kWaiting:
      return Position::ACTIVITY_WAITING;
    case Role::kLoading:
      return Position::ACTIVITY_LOADING;
    case Role::kPausing:
      return Position::ACTIVITY_PAUSING;
    case Role::kSilent:
      return Position::ACTIVITY_SILENT;
    default:
      return Position::ACTIVITY_RUNNING;
  }
}

// Fills all of one WorkerSamples but its columns.
class PositionReader {
 public:
  // The process was last sampled at `samples->heard_ns()`.
  PositionReader(const SampledProcess& process, v1::WorkerSamples* samples)
      : process_(process),
        args_(process.args()),
        samples_(*samples),
        position_(*samples->mutable_position()),
        time_ns_(samples->heard_ns()) {}

  void Read() {
    ReadEnding();
    ReadSteps();
    ReadPlace();
    if (position_.still_ns() < kStandsStillNs) return;
    ReadChildren();
    ReadPause();
    samples_.set_busy(IsBusy());
  }

 private:
  int64_t LastMove(const SampledProcess::Stack& stack, int64_t time_ns) const {
    const std::optional<FoundEvent> step = process_.SliceAt(Role::kStep, time_ns);
    return std::max(stack.since_ns, step ? step->row.start_ns : kMinTime);
  }

  void ReadEnding();
  void ReadSteps();
  void ReadPlace();
  void ReadFile(const FoundEvent& blocked);
  void ReadChildren();
  void ReadPause();
  bool IsBusy() const;

  const SampledProcess& process_;
  ArgsReader& args_;
  v1::WorkerSamples& samples_;
  Position& position_;
  int64_t time_ns_;       // The moment that is described.
  int64_t since_ns_ = 0;  // Nothing changed from then to that moment.
};

// A hung process that is interrupted, or times out, moves again on its way out.
void PositionReader::ReadEnding() {
  constexpr int64_t kLongestExitNs = 15'000'000'000;
  constexpr int64_t kStrideNs = 1'000'000'000;
  const std::vector<FoundEvent> end = process_.Last(Role::kProcessEnd, time_ns_ + 1, 1);
  if (end.empty()) return;
  position_.set_ending(args_.Text(end.front(), "how").value_or(""));
  position_.set_exception(args_.Text(end.front(), "exception").value_or(""));
  --time_ns_;  // Its slices close as it ends.
  if (position_.ending() == "exit") return;
  const int64_t earliest_ns = std::max(time_ns_ - kLongestExitNs, process_.StepStarts().last_ns);
  for (int64_t time_ns = time_ns_; time_ns > earliest_ns; time_ns -= kStrideNs) {
    const SampledProcess::Stack stack = process_.StackAt(time_ns);
    if (stack.frames.empty() || time_ns - LastMove(stack, time_ns) < kStandsStillNs) continue;
    time_ns_ = time_ns;
    return;
  }
}

void PositionReader::ReadSteps() {
  constexpr size_t kStepsForSampledPace = 16;
  const std::vector<FoundEvent> steps =
      process_.Last(Role::kStep, time_ns_ + 1, kStepsForSampledPace);
  if (steps.empty()) return;
  if (const auto step = args_.Integer(steps.back(), "step")) position_.set_step(*step);
  samples_.set_in_step_ns(time_ns_ - steps.back().row.start_ns);
  Series steps_ns;
  for (const FoundEvent& step : std::span(steps).first(steps.size() - 1)) {
    steps_ns.push_back(step.row.payload);
  }
  if (!steps_ns.empty()) samples_.set_step_ns(Median(std::move(steps_ns)));
}

void PositionReader::ReadPlace() {
  constexpr int64_t kStaysRememberedNs = 3'600'000'000'000;
  const SampledProcess::Stack stack = process_.StackAt(time_ns_);
  since_ns_ = stack.frames.empty() ? time_ns_ : LastMove(stack, time_ns_);
  for (std::string& frame : FrameTexts(stack)) position_.add_stack(std::move(frame));
  const std::optional<FoundEvent> activity = process_.SliceAt(Role::kRunning, time_ns_);
  if (activity && !stack.frames.empty())
    position_.set_activity(ActivityOf(LabelOf(*activity).role));

  // These two tell how long it has stood even where there are no stacks.
  const auto note = [&](const FoundEvent& slice) {
    *position_.mutable_spot() = SpotOf(slice);
    if (stack.frames.empty()) since_ns_ = std::min(since_ns_, slice.row.start_ns);
  };
  if (const auto blocked = process_.SliceAt(Role::kBlocked, time_ns_)) {
    ReadFile(*blocked);
    if (!position_.file().empty()) note(*blocked);
  }
  if (const auto state = process_.SliceAt(Role::kProcessState, time_ns_)) {
    const std::optional<std::string> letter = args_.Text(*state, "state");
    if (letter == "T" || letter == "t") {
      position_.set_activity(Position::ACTIVITY_STOPPED);
      note(*state);
    }
  }
  position_.set_still_ns(time_ns_ - since_ns_);
  if (stack.frames.empty()) return;
  *position_.mutable_spot() = SpotOf(stack.frames.back());
  if (position_.still_ns() < kStandsStillNs) return;
  samples_.set_longest_stay_ns(
      process_.LongestStay(stack.frames.back(), {since_ns_ - kStaysRememberedNs, since_ns_}));
}

void PositionReader::ReadFile(const FoundEvent& blocked) {
  position_.set_action(args_.Text(blocked, "action").value_or(""));
  position_.set_file(args_.Text(blocked, "file").value_or(""));
}

// Idle children read their pipes, so only a path tells.
void PositionReader::ReadChildren() {
  for (const FoundEvent& child : process_.Events(Role::kJoined, {since_ns_, time_ns_ + 1})) {
    if (LabelOf(child).role != Role::kChildProcess) continue;
    if (args_.Text(child, "state") == "R") samples_.set_has_running_child(true);
    if (position_.activity() == Position::ACTIVITY_LOADING && !position_.file().starts_with('/') &&
        args_.Text(child, "file").value_or("").starts_with('/')) {
      ReadFile(child);
      position_.set_child_pid(args_.Integer(child, "pid").value_or(0));
    }
  }
}

void PositionReader::ReadPause() {
  std::optional<FoundEvent> activity = process_.SliceAt(Role::kRunning, time_ns_);
  if (activity && LabelOf(*activity).role == Role::kSilent) {
    activity = process_.SliceAt(Role::kRunning, activity->row.start_ns - 1);
  }
  samples_.set_paused(activity && LabelOf(*activity).role == Role::kPausing);
}

// One long call may be getting somewhere, as when it loads a large file. Time on a CPU is no sign
// of that, since hung ranks spin.
bool PositionReader::IsBusy() const {
  constexpr double kLeastBytesPerSecond = 100e3;
  const auto recent = [&](Role counter) {
    Series values;
    for (const FoundEvent& sample :
         process_.Events(counter, {time_ns_ - kStandsStillNs, time_ns_ + 1})) {
      values.push_back(sample.row.value());
    }
    return values;
  };
  const Series resident = recent(Role::kResidentMemory);
  Series growth;
  for (size_t i = 1; i < resident.size(); ++i) growth.push_back(resident[i] - resident[i - 1]);
  return Median(recent(Role::kReadRate)) >= kLeastBytesPerSecond ||
         Median(recent(Role::kWriteRate)) >= kLeastBytesPerSecond ||
         Median(growth) >= kLeastBytesPerSecond;
}

void ReadProfile(const SampledProcess& process, v1::Profile* profile) {
  constexpr int kLooks = 500;
  const v1::Spot& spot = profile->spot();
  std::map<std::pair<std::vector<std::string>, bool>, int> counts;
  int seen = 0;
  for (int look = 0; look < kLooks; ++look) {
    // Uneven times cannot fall into step with the job.
    const double part = std::fmod(look * std::numbers::phi, 1);
    const int64_t time_ns = SaturatingAdd(spot.start_ns(), std::llround(part * spot.dur_ns()) - 1);
    const std::optional<FoundEvent> activity = process.SliceAt(Role::kRunning, time_ns);
    if (!activity) continue;
    ++counts[{FrameTexts(process.StackAt(time_ns)), LabelOf(*activity).role == Role::kWaiting}];
    ++seen;
  }
  for (const auto& [place, count] : counts) {
    v1::Profile::Share& share = *profile->add_shares();
    share.mutable_stack()->Assign(place.first.begin(), place.first.end());
    share.set_waiting(place.second);
    share.set_share(1.0 * count / seen);
  }
  const int64_t end_ns = SaturatingAdd(spot.start_ns(), spot.dur_ns());
  if (const auto step = process.StepAt(spot.start_ns() - 1)) profile->set_first_step(*step);
  if (const auto step = process.StepAt(end_ns - 1)) profile->set_last_step(*step);
}

}  // namespace

void CollectSamples(const Collection& from, bool with_history, v1::Evidence* evidence) {
  const int64_t now_ns = absl::GetCurrentTimeNanos();
  const TimeRange range = from.selection.range();
  absl::flat_hash_map<absl::string_view, int32_t> world_sizes;  // They are slow to read again.
  for (const v1::WorkerSpan& span : evidence->spans()) {
    if (span.sampled()) world_sizes[span.worker().key()] = span.world_size();
  }
  const auto collect = [&](const WorkerTracks& worker, v1::Evidence* part) {
    if (!worker.sampled) return;
    const Extent extent = worker.extent();
    if (extent.empty() || extent.first_ns >= range.end_ns) return;
    const SampledProcess process(worker);
    v1::WorkerSamples& samples = *part->add_samples();
    *samples.mutable_worker() = worker.worker;
    const auto known = world_sizes.find(worker.worker.key());
    samples.set_world_size(known != world_sizes.end() ? known->second : process.WorldSize());
    samples.set_heard_ns(std::min(extent.last_ns, range.end_ns - 1));
    samples.set_age_ns(range.end_ns == kMaxTime ? AgeOf(worker.source->info, extent.last_ns, now_ns)
                                                : range.end_ns - samples.heard_ns());
    PositionReader(process, &samples).Read();
    if (with_history)
      ReadSampleHistory(process, std::max(range.begin_ns, extent.first_ns), &samples);
  };
  CollectFromEachWorker(from, collect, evidence);
}

void CollectProfiles(const Collection& from,
                     const google::protobuf::RepeatedPtrField<v1::Profile>& wanted,
                     v1::Evidence* evidence) {
  const auto collect = [&](const WorkerTracks& worker, v1::Evidence* part) {
    for (const v1::Profile& profile : wanted) {
      if (!worker.sampled || profile.worker().key() != worker.worker.key()) continue;
      if (profile.spot().start_ns() <= 0 || profile.spot().dur_ns() <= 0) continue;
      ReadProfile(SampledProcess(worker), &(*part->add_profiles() = profile));
    }
  };
  CollectFromEachWorker(from, collect, evidence);
}

}  // namespace tracectl
