#include "daemon/analysis/stalls/sampled.h"

#include <algorithm>
#include <string>
#include <tuple>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "daemon/analysis/failures/root_cause.h"
#include "daemon/analysis/measures/sample_times.h"
#include "daemon/analysis/samples/standstill.h"
#include "daemon/analysis/stalls/diagnoses.h"
#include "present/wording/findings.h"
#include "present/wording/samples.h"
#include "present/wording/stack_text.h"

namespace tracectl {
namespace {

using v1::Position;
using v1::StallReport;

// A shared file system may show a file's growth this late.
constexpr int64_t kMostSampleAgeNs = 60'000'000'000;
constexpr int64_t kLongestWorkAloneNs = 1'800'000'000'000;

bool IsRunning(const SampledJob& job) {
  return job.age_ns <= kMostSampleAgeNs && std::ranges::any_of(job.members, [](const auto& member) {
           return member.samples->position().ending().empty();
         });
}

// Whether the logs call it a stall with no line that says so.
bool IsGuessedStall(const StallReport& report) {
  return report.state() == StallReport::STATE_STALLED && report.diagnoses(0).evidence().empty();
}

bool LogsKnowBetter(const StallReport& report, const v1::Standstill& standstill) {
  if (report.diagnoses().empty()) return false;
  const v1::Diagnosis& root = report.diagnoses(0);
  if (root.has_divergence()) return report.state() == StallReport::STATE_FAILED;
  if (standstill.culprits().empty() && !root.ranks().empty()) return true;
  if (root.evidence().empty()) return false;
  const v1::Failure& first = root.evidence(0);
  const Cause& cause = CauseOf(ParseRole(root.role()).value_or(Role::kException));
  if (!first.dated()) return !cause.hangs && !cause.outside;
  return first.spot().start_ns() - kStandsStillNs < standstill.position().spot().start_ns();
}

// A log's numbers go on after a restart, and those of samples begin again. But a log may lag.
void AddSteps(const SampledJob& job, StallReport* report) {
  if (const auto step = job.LastStep()) report->set_step(std::max(report->step(), *step));
  for (const SampledJob::Member& member : job.members) {
    if (report->step_ns() == 0) report->set_step_ns(member.samples->step_ns());
  }
}

Role RoleOf(const v1::Standstill& standstill) {
  const Position& position = standstill.position();
  if (standstill.mismatch()) return Role::kCollectiveMismatch;
  const bool raised =
      position.activity() == Position::ACTIVITY_ENDED && !position.exception().empty();
  return raised ? Role::kException : Role::kStuck;
}

void ListStalled(const SampledJob& job, const v1::Standstill& standstill, StallReport* report) {
  absl::flat_hash_set<absl::string_view> culprits;
  for (const v1::Worker& culprit : standstill.culprits()) culprits.insert(culprit.key());
  report->clear_stalled();
  for (const SampledJob::Member& member : job.members) {
    v1::StalledWorker& row = *report->add_stalled();
    *row.mutable_worker() = member.worker();
    const Position& position = *row.mutable_position() = member.position();
    if (!position.stack().empty()) row.set_phase(std::string(OwnFrame(position.stack())));
    *row.mutable_spot() = position.spot();
    if (report->has_step()) row.set_step(report->step());
    row.set_silent_ns(member.still_ns);
    row.set_step_ns(member.samples->step_ns());
    row.set_suspect(culprits.contains(member.worker().key()));
  }
  auto& rows = *report->mutable_stalled();
  std::stable_partition(rows.pointer_begin(), rows.pointer_end(),
                        [](const v1::StalledWorker* row) { return row->suspect(); });
}

void ReportStandstill(const SampledJob& job, const v1::Standstill& standstill,
                      StallReport* report) {
  auto& diagnoses = *report->mutable_diagnoses();
  if (IsGuessedStall(*report)) diagnoses.erase(diagnoses.begin());
  report->set_state(StallReport::STATE_STALLED);
  report->set_live(IsRunning(job));
  AddSteps(job, report);
  report->set_mismatch(standstill.mismatch());
  report->clear_cancelled();
  ListStalled(job, standstill, report);
  AddWording(report);

  v1::Diagnosis& diagnosis = *diagnoses.Add();
  SetCause(RoleOf(standstill), &diagnosis);
  SetCulprits({standstill.culprits().begin(), standstill.culprits().end()}, &diagnosis);
  if (report->has_step()) diagnosis.set_step(report->step());
  diagnosis.set_sampled(true);
  *diagnosis.mutable_stack() = standstill.position().stack();
  *diagnosis.mutable_spot() = standstill.position().spot();
  *diagnosis.mutable_standstill() = standstill;
  WordStandstill(report->live(), &diagnosis);
  report->set_advice(diagnosis.advice());
  std::rotate(diagnoses.pointer_begin(), diagnoses.pointer_end() - 1, diagnoses.pointer_end());
}

// The rank that keeps the job from its next step, or null if steps go on.
const SampledJob::Member* FindPauser(const SampledJob& job) {
  const auto stands = [](const SampledJob::Member& member) {
    const v1::WorkerSamples& samples = *member.samples;
    return samples.position().has_step()
               ? samples.in_step_ns() > std::max(kStandsStillNs, 2 * samples.step_ns())
               : member.still_ns > kStandsStillNs;
  };
  if (std::ranges::none_of(job.members, stands)) return nullptr;
  return &*std::ranges::min_element(job.members, {}, [](const SampledJob::Member& member) {
    return std::tuple(member.activity == Position::ACTIVITY_ENDED,
                      member.activity == Position::ACTIVITY_WAITING, member.still_ns);
  });
}

bool HaveAllExited(const SampledJob& job) {
  return job.missing_ranks.empty() && std::ranges::all_of(job.members, [](const auto& member) {
           return member.samples->position().ending() == "exit";
         });
}

void ReportFinish(const SampledJob& job, StallReport* report) {
  report->set_state(StallReport::STATE_FINISHED);
  AddSteps(job, report);
  AddWording(report);
}

void ReportMovement(const SampledJob& job, StallReport* report) {
  const auto is_seen = [](const SampledJob::Member& member) {
    return !member.samples->position().stack().empty();
  };
  if (!job.missing_ranks.empty() || !std::ranges::all_of(job.members, is_seen)) return;
  if (IsGuessedStall(*report)) {
    // Samples that broke off say nothing of a hang after that, and an endless loop moves too.
    if (job.age_ns > report->silent_ns() + kMostSampleAgeNs ||
        report->silent_ns() - job.age_ns > kLongestWorkAloneNs) {
      return;
    }
    report->mutable_diagnoses()->erase(report->mutable_diagnoses()->begin());
    report->clear_stalled();
    report->clear_mismatch();
    report->clear_advice();
  } else if (!report->stalled().empty() || report->state() == StallReport::STATE_FINISHED ||
             report->cancelled() || (!IsRunning(job) && report->has_step())) {
    return;
  }
  report->set_live(IsRunning(job));
  AddSteps(job, report);
  report->set_starting(!report->has_step());
  const v1::WorkerSamples& first = *job.members.front().samples;
  if (first.position().has_step()) report->set_silent_ns(first.in_step_ns() + job.age_ns);
  const SampledJob::Member* pauser = FindPauser(job);
  if (pauser != nullptr) {
    *report->mutable_pauser() = pauser->worker();
    report->set_pause(std::string(OwnFrame(pauser->samples->position().stack())));
  }
  report->set_state(!report->live()                           ? StallReport::STATE_ENDED
                    : pauser != nullptr || report->starting() ? StallReport::STATE_PAUSED
                                                              : StallReport::STATE_PROGRESSING);
  AddWording(report);
}

}  // namespace

void AmendBySamples(const SampledJob& job, std::optional<int64_t> patience_ns,
                    StallReport* report) {
  report->set_run(job.members.front().worker().run());
  const std::optional<v1::Standstill> standstill =
      FindStandstill(job, report->has_step(), patience_ns);
  if (!standstill) {
    ReportMovement(job, report);
    if (report->diagnoses().empty() && HaveAllExited(job)) ReportFinish(job, report);
  } else if (!LogsKnowBetter(*report, *standstill)) {
    ReportStandstill(job, *standstill, report);
  }
  for (v1::Diagnosis& diagnosis : *report->mutable_diagnoses()) {
    if (diagnosis.sampled() || !diagnosis.ranks().empty() || job.members.size() == 1) continue;
    if (diagnosis.cause() != CauseOf(Role::kCollectiveMismatch).name) continue;
    absl::StrAppend(diagnosis.mutable_advice(), " ", kStacksAdvice);
  }
  if (report->finding().empty()) AddWording(report);
}

}  // namespace tracectl
