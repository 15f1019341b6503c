#include "daemon/analysis/stalls/report.h"

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "daemon/analysis/failures/root_cause.h"
#include "daemon/analysis/measures/statistics.h"
#include "daemon/analysis/roster/workers.h"
#include "daemon/analysis/stalls/diagnoses.h"
#include "daemon/analysis/stalls/sampled.h"
#include "daemon/analysis/stalls/suspects.h"
#include "daemon/model/time.h"
#include "present/wording/findings.h"

namespace tracectl {
namespace {

using v1::StallReport;
using v1::WorkerTail;

// A worker that has not repeated its work this often is still starting up.
constexpr uint32_t kLeastBeats = 3;
constexpr int64_t kDefaultPatienceNs = 10'000'000'000;
// In a log with only a line per step, an evaluation or a save looks like a hang. This much is half
// of NCCL's default timeout, so that a hung job is still there to be inspected.
constexpr int64_t kUnannouncedPauseNs = 300'000'000'000;
// What start-up, a checkpoint or an evaluation may take, where no earlier one took long.
constexpr double kPauseNs = 30 * 60 * 1e9;
// Ranks of one job are never further apart than this many steps, unless one has stopped.
constexpr int64_t kMostStepsApart = 3;
constexpr int kMostFailures = 100;

class StallJudge {
 public:
  StallJudge(std::span<const WorkerTail* const> tails, std::span<const WorkerTail* const> dumps,
             std::optional<int64_t> patience_ns);

  // A failure may come some steps after the last logged one, and `sampled_step` knows of those.
  StallReport Judge(std::optional<int64_t> sampled_step) &&;

 private:
  bool IsJudged(const WorkerTail& tail) const {
    return starting_ ? tail.has_step() || tail.inside() : tail.beats() >= kLeastBeats;
  }
  void MeasurePace(int64_t patience_ns);
  void GatherFailures();
  bool GatherDumps(std::span<const WorkerTail* const> dumps);
  bool IsCurrent(const WorkerTail& tail, int64_t time_ns) const;
  const WorkerTail* Pauser() const;
  double AllowedSilence() const;
  bool WasGoingOnAt(int64_t time_ns) const;
  bool StoppedBetweenSteps() const;
  bool MayHideAPause() const;
  bool MarkLeftBehind();
  StallReport::State JudgeSilence() const;
  std::optional<StallReport::State> JudgeFailure();
  StallReport::State FindState();
  void Blame();

  const std::span<const WorkerTail* const> tails_;
  const double unannounced_pause_ns_;
  std::vector<StoppedWorker> workers_;
  // Those with a pace or, at start-up, with work under way.
  std::vector<const WorkerTail*> judged_;
  bool starting_ = false;
  double limit_ns_ = 0;  // The longest silence that is no stall.
  double beat_ns_ = 0;
  int64_t progress_ns_ = kMinTime;
  RootCause root_;
  bool dumped_ = false;
  std::optional<HoldUp> hold_up_;
  StallReport report_;
};

StallJudge::StallJudge(std::span<const WorkerTail* const> tails,
                       std::span<const WorkerTail* const> dumps, std::optional<int64_t> patience_ns)
    : tails_(tails), unannounced_pause_ns_(patience_ns.value_or(kUnannouncedPauseNs)) {
  for (const WorkerTail* tail : tails) workers_.push_back({.tail = tail});
  MeasurePace(patience_ns.value_or(kDefaultPatienceNs));

  report_.set_run((tails.empty() ? dumps : tails).front()->worker().run());
  const bool any_progress = std::ranges::any_of(tails, &WorkerTail::has_progress_ns);
  report_.set_silent_ns(kMaxTime);
  for (const WorkerTail* tail : tails) {
    if (tail->has_loss() && !report_.has_loss()) report_.set_loss(tail->loss());
    if (tail->live()) report_.set_live(true);
    if (tail->has_progress_ns()) progress_ns_ = std::max(progress_ns_, tail->progress_ns());
    if (any_progress ? tail->has_progress_ns() : tail->has_spot()) {
      report_.set_silent_ns(std::min(report_.silent_ns(), tail->silent_ns()));
    }
  }
  if (report_.silent_ns() == kMaxTime) report_.clear_silent_ns();
  // A pause that began long before the job went quiet only never logged its end.
  for (StoppedWorker& worker : workers_) {
    worker.paused = !worker.tail->pause().empty() &&
                    worker.tail->silent_ns() - report_.silent_ns() <= limit_ns_;
  }
  GatherFailures();
  dumped_ = GatherDumps(dumps);
  hold_up_ = FindHoldUp(workers_);
}

// A dump says more than a watchdog's line. Returns false if the job has gone on since them.
bool StallJudge::GatherDumps(std::span<const WorkerTail* const> dumps) {
  if (dumps.empty()) return false;
  const auto time_of = [](const WorkerTail* dump) { return dump->spot().start_ns(); };
  const WorkerTail* latest = std::ranges::max(dumps, {}, time_of);
  if (!IsCurrent(*latest, time_of(latest))) return false;
  absl::flat_hash_map<int32_t, size_t> by_rank;
  for (size_t i = 0; i < workers_.size(); ++i) {
    const v1::Worker& worker = workers_[i].tail->worker();
    if (worker.has_rank()) by_rank.try_emplace(worker.rank(), i);
  }
  for (const WorkerTail* dump : dumps) {
    const auto [index, added] = by_rank.try_emplace(dump->worker().rank(), workers_.size());
    if (added) workers_.push_back({.tail = dump});
    workers_[index->second].nccl.assign(dump->nccl().pointer_begin(), dump->nccl().pointer_end());
  }
  return true;
}

void StallJudge::GatherFailures() {
  root_ = FindRootCause(tails_, [&](const WorkerTail& tail, const v1::Failure& failure) {
    return failure.has_latest_ns() && !IsCurrent(tail, failure.latest_ns());
  });
  for (StoppedWorker& worker : workers_) {
    const WorkerTail& tail = *worker.tail;
    for (const v1::Failure& failure : tail.failures()) {
      (*report_.add_failures() = failure).clear_stack();
      if (root_.current.contains(&failure)) worker.failures.push_back(&failure);
    }
    for (const v1::NcclStatus& status : tail.nccl()) {
      if (IsCurrent(tail, status.time_ns())) worker.nccl.push_back(&status);
    }
  }
  auto& failures = *report_.mutable_failures();
  std::stable_sort(failures.pointer_begin(), failures.pointer_end(),
                   [](auto* a, auto* b) { return a->spot().start_ns() < b->spot().start_ns(); });
  if (failures.size() > kMostFailures) {
    failures.DeleteSubrange(kMostFailures, failures.size() - kMostFailures);
  }
}

void StallJudge::MeasurePace(int64_t patience_ns) {
  starting_ = std::ranges::all_of(
      workers_, [](const StoppedWorker& worker) { return worker.tail->beats() < kLeastBeats; });
  Series beats_ns;
  Series steps_ns;
  double longest_ns = kPauseNs;
  const bool has_witness = std::ranges::any_of(workers_, [&](const StoppedWorker& worker) {
    return IsJudged(*worker.tail) && !worker.tail->recent_only();
  });
  for (const StoppedWorker& worker : workers_) {
    const WorkerTail& tail = *worker.tail;
    if (!IsJudged(tail)) continue;
    judged_.push_back(&tail);
    beats_ns.push_back(tail.beat_ns());
    steps_ns.push_back(tail.step_ns());
    // A rank that logs its checkpoints leaves them out, and the others only waited for those.
    if (!tail.recent_only() || !has_witness) {
      longest_ns = std::min(longest_ns, 2.0 * tail.longest_beat_ns());
    }
    if (tail.has_step() && (!report_.has_step() || tail.step() > report_.step())) {
      report_.set_step(tail.step());
    }
  }
  if (!judged_.empty()) {
    beat_ns_ = Median(beats_ns);
    report_.set_step_ns(Median(steps_ns));
  }
  limit_ns_ = std::max({1.0 * patience_ns, 5 * beat_ns_, starting_ ? kPauseNs : longest_ns});
}

// A failure is over once the job has gone on for a while after it.
bool StallJudge::IsCurrent(const WorkerTail& tail, int64_t time_ns) const {
  constexpr double kSkewNs = 5e9;
  const bool paced = tail.beats() >= kLeastBeats;
  const double went_on_ns = 1.0 * (paced ? tail.progress_ns() : progress_ns_) - 1.0 * time_ns;
  return went_on_ns <= beat_ns_ + (paced ? 0 : kSkewNs);
}

const WorkerTail* StallJudge::Pauser() const {
  const auto pauser = std::ranges::find_if(workers_, &StoppedWorker::paused);
  return pauser == workers_.end() ? nullptr : pauser->tail;
}

double StallJudge::AllowedSilence() const {
  const WorkerTail* pauser = Pauser();
  if (pauser != nullptr) return std::max({limit_ns_, kPauseNs, 3.0 * pauser->longest_pause_ns()});
  return MayHideAPause() ? std::max(limit_ns_, unannounced_pause_ns_) : limit_ns_;
}

bool StallJudge::WasGoingOnAt(int64_t time_ns) const {
  const bool dated = std::ranges::any_of(judged_, &WorkerTail::progress_dated);
  return !dated || 1.0 * time_ns - 1.0 * progress_ns_ <= AllowedSilence();
}

// A hang leaves some rank inside a phase or behind the others. The end of a job does not.
bool StallJudge::StoppedBetweenSteps() const {
  return std::ranges::all_of(judged_, [&](const WorkerTail* tail) {
    return !tail->inside() && (tail->steps_only() || tail->marks() >= tail->marks_per_step()) &&
           tail->step() == judged_.front()->step();
  });
}

// Whether the job may be busy with something that its logs would not show.
bool StallJudge::MayHideAPause() const {
  return report_.live() && StoppedBetweenSteps() && judged_.front()->steps_only();
}

// Marks the workers that went quiet while others went on. Returns whether there are any.
bool StallJudge::MarkLeftBehind() {
  bool any = false;
  for (StoppedWorker& worker : workers_) {
    const WorkerTail& tail = *worker.tail;
    const double own_limit_ns = std::max(limit_ns_, 5.0 * tail.beat_ns());
    worker.stuck = tail.beats() >= kLeastBeats && tail.has_step() && !tail.finished() &&
                   report_.step() - kMostStepsApart >= tail.step() &&
                   tail.silent_ns() - report_.silent_ns() > own_limit_ns;
    any |= worker.stuck;
  }
  return any;
}

void StallJudge::Blame() {
  if (std::ranges::none_of(workers_, &StoppedWorker::stuck)) {
    for (StoppedWorker& worker : workers_) worker.stuck = IsJudged(*worker.tail);
  }
  const v1::Diagnosis& root =
      root_.diagnoses.empty() ? v1::Diagnosis::default_instance() : root_.diagnoses.front();
  report_.set_mismatch(hold_up_ && hold_up_->kind == HoldUp::kMismatch);
  for (v1::StalledWorker& row : RankSuspects(workers_, root, hold_up_)) {
    const auto host = root_.hosts.find(row.worker().has_rank() ? row.worker().rank() : -1);
    if (host != root_.hosts.end()) row.mutable_worker()->set_host(host->second);
    *report_.add_stalled() = std::move(row);
  }
}

StallReport::State StallJudge::JudgeSilence() const {
  const bool paused = Pauser() != nullptr;
  if (report_.silent_ns() <= AllowedSilence()) {
    return paused || starting_ || report_.silent_ns() > limit_ns_ ? StallReport::STATE_PAUSED
                                                                  : StallReport::STATE_PROGRESSING;
  }
  // Nothing tells for how long the job outlived its logs.
  if (!report_.live() && (paused || starting_)) return StallReport::STATE_ENDED;
  return !paused && StoppedBetweenSteps() && !MayHideAPause() ? StallReport::STATE_ENDED
                                                              : StallReport::STATE_STALLED;
}

// Unset if the job may yet go on, as it does after an error that it catches.
std::optional<StallReport::State> StallJudge::JudgeFailure() {
  if (root_.cause == nullptr) return std::nullopt;
  if (root_.cause->hangs) return StallReport::STATE_STALLED;
  if (root_.cause->outside) {
    const v1::Failure& end = root_.diagnoses.front().evidence(0);
    report_.set_cancelled(!end.dated() || WasGoingOnAt(end.spot().start_ns()));
    return report_.cancelled() ? StallReport::STATE_ENDED : StallReport::STATE_STALLED;
  }
  const bool stopped = report_.silent_ns() > (starting_ ? kDefaultPatienceNs : limit_ns_);
  if (root_.certain || stopped || !report_.live()) return StallReport::STATE_FAILED;
  return std::nullopt;
}

StallReport::State StallJudge::FindState() {
  const bool finished = std::ranges::any_of(workers_, [&](const StoppedWorker& worker) {
    return worker.tail->finished() && worker.tail->silent_ns() - report_.silent_ns() <= limit_ns_;
  });
  // A log with no steps, such as standard error, does not show that the job went on to its end.
  const bool outlived = finished && !root_.certain && !root_.diagnoses.empty() &&
                        root_.diagnoses.front().evidence(0).has_latest_ns();
  if (const auto state = outlived ? std::nullopt : JudgeFailure()) return *state;
  root_ = {};
  if (finished) return StallReport::STATE_FINISHED;
  const bool quiet = !report_.live() || judged_.empty() || report_.silent_ns() > AllowedSilence();
  if (dumped_ && hold_up_ && quiet) return StallReport::STATE_STALLED;
  if (judged_.empty()) return StallReport::STATE_NO_PACE;
  return MarkLeftBehind() ? StallReport::STATE_STALLED : JudgeSilence();
}

StallReport StallJudge::Judge(std::optional<int64_t> sampled_step) && {
  report_.set_state(FindState());
  report_.set_starting(starting_);
  if (!judged_.empty()) report_.set_allowed_silence_ns(std::min(AllowedSilence(), 4e18));
  if (const WorkerTail* pauser = Pauser()) {
    *report_.mutable_pauser() = pauser->worker();
    report_.set_pause(pauser->pause());
  }
  if (report_.state() == StallReport::STATE_STALLED ||
      report_.state() == StallReport::STATE_FAILED) {
    Blame();
  }
  if (root_.before_first_step) report_.clear_step();
  if (root_.cause != nullptr && sampled_step > report_.step()) report_.set_step(*sampled_step);
  AddWording(&report_);
  AddDiagnoses(tails_, std::move(root_), &report_);
  return std::move(report_);
}

// Samples show a new attempt from its start, when its log may have told only of the one before.
bool EndsBefore(const WorkerTail& tail, int64_t time_ns) {
  return tail.progress_dated() && tail.progress_ns() < time_ns &&
         std::ranges::all_of(
             tail.failures(),
             [&](const v1::Failure& failure) { return failure.spot().start_ns() < time_ns; });
}

// In the order of their workers. Of a worker that went on in another file, only that one counts.
std::vector<const WorkerTail*> LatestTails(std::vector<const WorkerTail*> tails) {
  std::ranges::stable_sort(tails, std::greater(), &WorkerTail::progress_ns);
  std::ranges::stable_sort(tails, WorkerBefore, &WorkerTail::worker);
  const auto went_on = [](const WorkerTail* later, const WorkerTail* earlier) {
    return !WorkerBefore(later->worker(), earlier->worker()) && later->has_step() &&
           earlier->has_step();
  };
  tails.erase(std::ranges::unique(tails, went_on).begin(), tails.end());
  return tails;
}

}  // namespace

std::optional<StallReport> ReportStalls(const v1::Evidence& evidence,
                                        std::span<const Attempt> attempts,
                                        std::optional<int64_t> patience_ns) {
  std::optional<StallReport> report;
  for (const Attempt& attempt : attempts) {
    if (report && (!attempt.current || !report->diagnoses().empty())) continue;
    std::vector<const WorkerTail*> tails = LatestTails(attempt.Select(evidence.tails()));
    const std::vector<const WorkerTail*> dumps = attempt.Select(evidence.dumps());
    const SampledJob sampled = SampledJob::Of(evidence, attempt);
    if (!sampled.members.empty()) {
      std::erase_if(tails, [&](auto* tail) { return EndsBefore(*tail, attempt.range.begin_ns); });
    }
    const bool logged = !tails.empty() || !dumps.empty();
    if (!logged && sampled.members.empty()) continue;
    StallReport own =
        logged ? StallJudge(tails, dumps, patience_ns).Judge(sampled.LastStep()) : StallReport();
    if (!sampled.members.empty()) AmendBySamples(sampled, patience_ns, &own);
    if (!report || !own.diagnoses().empty()) report = std::move(own);
  }
  return report;
}

}  // namespace tracectl
