#include <algorithm>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/time/clock.h"
#include "daemon/analysis/collect/collective_progress.h"
#include "daemon/analysis/collect/collectors.h"
#include "daemon/analysis/collect/divergence.h"
#include "daemon/analysis/collect/failures.h"
#include "daemon/analysis/collect/restarts.h"
#include "daemon/analysis/collect/silence.h"
#include "daemon/analysis/collect/steps.h"
#include "daemon/analysis/measures/statistics.h"
#include "daemon/query/events/args_reader.h"
#include "present/wording/workers.h"

namespace tracectl {
namespace {

// How far back a tail looks for each of these.
constexpr size_t kStepsForPace = 32;
constexpr size_t kStepsForMarks = 8;
constexpr size_t kPausesRemembered = 64;
constexpr size_t kLinesKept = 5;

bool AnyLabel(Label /*label*/) { return true; }

template <typename T>
std::span<const T> LastOf(const std::vector<T>& items, size_t count) {
  return std::span(items).last(std::min(count, items.size()));
}

// Fills one WorkerTail from the events that start before `end_ns`.
class TailReader {
 public:
  TailReader(const WorkerTracks& log, const JobEnds& job_ends, int64_t end_ns, int64_t now_ns)
      : log_(log),
        job_ends_(job_ends),
        rhythm_(FindRhythm(log)),
        end_ns_(end_ns),
        now_ns_(now_ns),
        slices_(log.Of(EventKind::kSlice)),
        instants_(log.Of(EventKind::kInstant)),
        counters_(log.Of(EventKind::kCounter)) {}

  v1::WorkerTail Read() && {
    *tail_.mutable_worker() = log_.worker;
    tail_.set_recent_only(log_.recent_only());
    ReadPace();
    ReadPosition();
    ReadLastEvents();
    ReadInstants();
    return std::move(tail_);
  }

 private:
  bool Running(const FoundEvent& event) const { return IsOpen(event) || EndOf(event) >= end_ns_; }
  // When it was last heard of.
  int64_t LastMark(const FoundEvent& event) const {
    return Running(event) ? event.row.start_ns : EndOf(event);
  }
  auto MarkOrder() const {
    return
        [this](const FoundEvent& event) { return std::pair(LastMark(event), event.row.ordinal); };
  }
  bool IsInLastStep(const FoundEvent& event) const {
    return steps_.empty() || !StartsBefore(event.row, steps_.back().anchor.row);
  }

  void ReadPace();
  void ReadLongestBeat(std::span<const FoundEvent> anchors);
  void ReadPosition();
  void ReadStepUnderWay(std::span<const FoundEvent> slices);
  void CountMarks(std::span<const FoundEvent> events, std::span<const Step> steps);
  void ReadLastEvents();
  void ReadLines(std::span<const FoundEvent> events);
  void ReadInstants();

  const WorkerTracks& log_;
  const JobEnds& job_ends_;
  const Rhythm rhythm_;
  const int64_t end_ns_;
  const int64_t now_ns_;
  const std::vector<SourceTrack> slices_;
  const std::vector<SourceTrack> instants_;
  const std::vector<SourceTrack> counters_;
  ArgsReader args_;
  std::vector<Step> steps_;
  std::vector<FoundEvent> pauses_;
  v1::WorkerTail tail_;
};

void TailReader::ReadPace() {
  pauses_ = FindLastEvents(slices_, end_ns_, kPausesRemembered,
                           [&](Label label) { return rhythm_.IsPause(label); });
  const std::vector<FoundEvent> anchors = FindLastAnchors(log_, rhythm_, end_ns_, kRecentSteps);
  // Many anchors may share a step, as micro-batches do.
  for (size_t count = kStepsForPace; steps_.size() < kStepsForPace; count *= 8) {
    steps_ = NumberSteps(log_, rhythm_, LastOf(anchors, count), &args_);
    if (count >= anchors.size()) break;
  }
  if (steps_.empty()) return;
  const Step& last = steps_.back();
  tail_.set_step(last.number);
  tail_.set_steps_only(!Running(last.anchor) && (args_.Integer(last.anchor, "steps") ||
                                                 args_.Lines(last.anchor).size() == 1));
  if (!Running(last.anchor) && args_.Integer(last.anchor, "total_steps") == last.number) {
    tail_.set_finished(true);
  }
  Series beats_ns;
  Series steps_ns;
  for (const Step& step : std::span(steps_).first(steps_.size() - (tail_.steps_only() ? 0 : 1))) {
    beats_ns.push_back(step.period_ns());
    steps_ns.push_back(step.step_ns());
  }
  if (beats_ns.empty()) return;
  tail_.set_beats(beats_ns.size());
  tail_.set_beat_ns(Median(std::move(beats_ns)));
  tail_.set_step_ns(Median(std::move(steps_ns)));
  ReadLongestBeat(anchors);
}

// Leaves out the first steps, which compile, pauses that are announced as they begin, and restarts.
void TailReader::ReadLongestBeat(std::span<const FoundEvent> anchors) {
  std::set<int64_t> announced_ns;
  for (const FoundEvent& pause : pauses_) {
    if (args_.Lines(pause).size() != 1) announced_ns.insert(pause.row.start_ns);
  }
  const std::vector<size_t> restarts = FindRestarts(log_, anchors, job_ends_);
  for (size_t i = 2; i + 1 < anchors.size(); ++i) {
    const int64_t start_ns = anchors[i].row.start_ns;
    const int64_t beat_ns = SaturatingAdd(anchors[i + 1].row.start_ns, -start_ns);
    if (beat_ns <= tail_.longest_beat_ns()) continue;
    const auto pause = announced_ns.lower_bound(start_ns);
    if (pause != announced_ns.end() && *pause - start_ns <= beat_ns) continue;
    if (!std::ranges::binary_search(restarts, i + 1)) tail_.set_longest_beat_ns(beat_ns);
  }
}

void TailReader::ReadPosition() {
  const std::span<const Step> steps = LastOf(steps_, kStepsForMarks);
  const TimeRange recent{steps.empty() ? kMinTime : steps.front().start_ns(), end_ns_};
  std::vector<FoundEvent> events =
      steps.empty() ? FindLastEvents(slices_, end_ns_, kStepsForPace, IsLoggedPhase)
                    : FindEvents(slices_, recent, IsLoggedPhase);
  // A slice that has been open since an earlier step is the whole run, or has lost its end.
  for (const FoundEvent& slice : events) {
    if (!Running(slice) || !IsInLastStep(slice)) continue;
    tail_.set_inside(true);
    tail_.set_phase(std::string(LabelOf(slice).name));
    *tail_.mutable_spot() = SpotOf(slice);
    if (rhythm_.IsPause(LabelOf(slice))) tail_.set_pause(tail_.phase());
  }
  ReadStepUnderWay(events);
  for (const FoundEvent& pause : pauses_) {
    if (LabelOf(pause).name != tail_.pause() || Running(pause)) continue;
    tail_.set_longest_pause_ns(std::max(tail_.longest_pause_ns(), pause.row.payload));
  }
  const std::vector<FoundEvent> losses = FindLastEvents(
      counters_, end_ns_, kStepsForPace, [](Label label) { return label.role == Role::kLoss; });
  if (!losses.empty()) tail_.set_loss(losses.back().row.value());
  events.insert(events.end(), losses.begin(), losses.end());
  if (!steps.empty()) CountMarks(events, steps);
}

// Where a step is logged only as it ends, its phases tell that the next has begun.
void TailReader::ReadStepUnderWay(std::span<const FoundEvent> slices) {
  if (!tail_.steps_only() || slices.empty() || rhythm_.IsPause(LabelOf(slices.back()))) return;
  const FoundEvent& last = slices.back();
  const std::optional<int64_t> step = args_.Integer(last, "step");
  if (step <= tail_.step()) return;
  tail_.set_step(*step);
  if (tail_.inside()) return;
  tail_.set_inside(true);
  tail_.set_phase(AfterPhase(LabelOf(last).name));
  *tail_.mutable_spot() = SpotOf(last);
}

void TailReader::CountMarks(std::span<const FoundEvent> events, std::span<const Step> steps) {
  // Where a step's line comes at its end, only that line has a place in the log. Its start would
  // tie with its first phase on some ranks and not on others.
  const auto line_of = [&](const Step& step) {
    Row row = step.anchor.row;
    if (tail_.steps_only()) row.start_ns = EndOf(step.anchor);
    return row;
  };
  std::vector<uint32_t> marks(steps.size());
  for (const FoundEvent& event : events) {
    const auto next = std::ranges::upper_bound(steps, event.row, StartsBefore, line_of);
    if (next == steps.begin() || rhythm_.IsPause(LabelOf(event))) continue;
    const bool ended = event.strip.entry->kind == EventKind::kSlice && !Running(event);
    marks[next - 1 - steps.begin()] += ended ? 2 : 1;
  }
  const uint32_t since_line = marks.back();
  if (marks.size() > 1) marks.pop_back();
  tail_.set_marks_per_step(std::ranges::min(marks));
  const bool step_is_done = tail_.steps_only() && tail_.step() == steps.back().number;
  tail_.set_marks(since_line + (step_is_done ? tail_.marks_per_step() : 0));
}

void TailReader::ReadLastEvents() {
  std::vector<FoundEvent> events = FindLastEvents(log_.tracks, end_ns_, kLinesKept, AnyLabel);
  if (events.empty()) return;
  std::ranges::stable_sort(events, {}, MarkOrder());
  ReadLines(LastOf(events, 8 * kLinesKept));

  // Where there are steps, other counters may come from a monitor that outlives a hang.
  const auto is_progress = [&](const FoundEvent& event) {
    const Label label = LabelOf(event);
    if (event.strip.entry->kind == EventKind::kSlice) return label.role != Role::kHungCollective;
    if (event.strip.entry->kind == EventKind::kCounter) return steps_.empty();
    return label.role == Role::kFinished || label.role == Role::kPause;
  };
  const auto progress = std::find_if(events.rbegin(), events.rend(), is_progress);
  const FoundEvent& last = progress != events.rend() ? *progress : events.back();
  if (progress != events.rend()) tail_.set_progress_ns(LastMark(last));
  tail_.set_progress_dated(tail_.has_progress_ns() && IsDated(last, &args_));
  tail_.set_silent_ns(end_ns_ != kMaxTime
                          ? end_ns_ - LastMark(last)
                          : AgeOf(last.strip.source->info, LastMark(last), now_ns_));
  if (tail_.inside()) return;
  const auto hung = std::find_if(events.rbegin(), progress, [](const FoundEvent& event) {
    return LabelOf(event).role == Role::kHungCollective;
  });
  tail_.set_inside(hung != progress);
  tail_.set_phase(std::string(LabelOf(tail_.inside() ? *hung : last).name));
  *tail_.mutable_spot() = SpotOf(tail_.inside() ? *hung : last);
  // Some logs tell only that a checkpoint begins.
  if (last.strip.entry->kind == EventKind::kInstant && tail_.has_progress_ns() && !tail_.inside() &&
      LabelOf(last).role == Role::kPause) {
    tail_.set_pause(tail_.phase());
  }
}

void TailReader::ReadLines(std::span<const FoundEvent> events) {
  std::vector<std::tuple<int64_t, uint64_t, size_t, std::string>> lines;
  for (const FoundEvent& event : events) {
    const std::vector<std::string> own = args_.Lines(event);
    for (size_t i = 0; i < own.size(); ++i) {
      const bool is_end = i + 1 == own.size();
      if (i > 0 && Running(event)) break;
      lines.emplace_back(is_end ? LastMark(event) : event.row.start_ns, event.row.ordinal, i,
                         own[i]);
    }
  }
  std::ranges::sort(lines);
  // One line may give many events, of which counters quote only their own field.
  std::vector<std::string> distinct;
  for (auto& [time_ns, ordinal, index, line] : lines) {
    const bool is_field = !distinct.empty() && absl::StrContains(distinct.back(), line);
    if (!is_field && std::ranges::count(distinct, line) == 0) distinct.push_back(std::move(line));
  }
  for (const std::string& line : LastOf(distinct, kLinesKept)) tail_.add_last_lines(line);
}

void TailReader::ReadInstants() {
  const TimeRange last_step{steps_.empty() ? kMinTime : steps_.back().start_ns(), end_ns_};
  const auto is_finish = [](Label label) { return label.role == Role::kFinished; };
  if (!FindEvents(instants_, last_step, is_finish).empty()) tail_.set_finished(true);
  ReadCollectiveProgress(log_, last_step, &tail_);
}

void CollectDump(const WorkerTracks& worker, int64_t end_ns, v1::Evidence* evidence) {
  v1::WorkerTail dump;
  ReadCollectiveProgress(worker, {.end_ns = end_ns}, &dump);
  if (dump.nccl().empty() || !worker.worker.has_rank()) return;
  *dump.mutable_worker() = worker.worker;
  *evidence->add_dumps() = std::move(dump);
}

}  // namespace

void CollectTails(const Collection& from, v1::Evidence* evidence) {
  const int64_t now_ns = absl::GetCurrentTimeNanos();
  const int64_t end_ns = from.selection.range().end_ns;
  std::set<std::string> live_runs;
  std::set<std::string> going_on;  // Their logs go on past the end of the range.
  for (const WorkerTracks& log : from.workers) {
    if (!log.from_log) continue;
    const SourceInfo& info = log.source->info;
    if (IsLive(info, now_ns)) live_runs.insert(info.run);
    if (info.extent.last_ns >= end_ns) going_on.insert(info.run);
  }
  const FailureReader failures(from.workers, end_ns);
  const auto collect = [&](const WorkerTracks& log, v1::Evidence* part) {
    const std::string& run = log.worker.run();
    if (log.sampled) return;
    if (!log.from_log) return CollectDump(log, end_ns, part);
    if (log.echo) return;
    const bool in_the_past = going_on.contains(run);
    v1::WorkerTail& tail = *part->add_tails() =
        TailReader(log, from.job_ends, in_the_past ? end_ns : kMaxTime, now_ns).Read();
    tail.set_live(in_the_past || live_runs.contains(run));
    failures.Read(log, &tail);
    ReadDivergence(log, in_the_past ? end_ns : kMaxTime, &tail);
    if (tail.has_divergence() && failures.Relaunched(tail.divergence().first())) {
      tail.clear_divergence();
    }
  };
  CollectFromEachWorker(from, collect, evidence);
}

}  // namespace tracectl
