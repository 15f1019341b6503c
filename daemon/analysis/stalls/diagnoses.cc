#include "daemon/analysis/stalls/diagnoses.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "present/wording/findings.h"

namespace tracectl {
namespace {

// Where ranks waited, the lines name only victims, and the culprit is whom they waited for.
void BlameSuspects(const v1::StallReport& report, v1::Diagnosis* diagnosis) {
  std::vector<v1::Worker> suspects;
  for (const v1::StalledWorker& row : report.stalled()) {
    if (row.suspect() && !row.doubtful() && row.worker().has_rank()) {
      suspects.push_back(row.worker());
    }
  }
  if (suspects.empty()) return;
  diagnosis->set_reason(report.stalled(0).reason());
  SetCulprits(std::move(suspects), diagnosis);
}

// The role stays what the ranks told of, such as a timeout.
void BlameMismatch(const v1::StalledWorker& first, v1::Diagnosis* diagnosis) {
  const std::string told = diagnosis->role();
  SetCause(Role::kCollectiveMismatch, diagnosis);
  diagnosis->set_role(told);
  for (const v1::StalledWorker::Clue& clue : first.clues()) {
    if (!clue.instead().stack().empty()) *diagnosis->mutable_stack() = clue.instead().stack();
  }
  if (!first.suspect() || first.failures().empty() || diagnosis->evidence().empty()) return;
  if (diagnosis->evidence(0).line() == first.failures(0).line()) return;
  // The odd call is the most telling line.
  auto& evidence = *diagnosis->mutable_evidence();
  *evidence.Add() = first.failures(0);
  std::rotate(evidence.pointer_begin(), evidence.pointer_end() - 1, evidence.pointer_end());
}

// The earliest, since it spreads to all ranks. One NaN counts only if the job ends with it.
const v1::Divergence* FindDivergence(std::span<const v1::WorkerTail* const> tails, bool ended) {
  constexpr uint64_t kLeastSamples = 3;
  const v1::Divergence* earliest = nullptr;
  for (const v1::WorkerTail* tail : tails) {
    const v1::Divergence& own = tail->divergence();
    if (!tail->has_divergence() || (own.samples() < kLeastSamples && !ended)) continue;
    if (earliest == nullptr || (own.has_step() && own.step() < earliest->step())) earliest = &own;
  }
  return earliest;
}

void AddDivergence(const v1::Divergence& divergence, RootCause* root) {
  std::vector<v1::Diagnosis>& diagnoses = root->diagnoses;
  if (root->cause != nullptr && root->cause->role == Role::kDivergence) return;
  const bool explains =
      root->cause != nullptr && root->cause->IsSymptomOf(CauseOf(Role::kDivergence));
  v1::Diagnosis& diagnosis = *diagnoses.emplace(explains ? diagnoses.begin() : diagnoses.end());
  SetCause(Role::kDivergence, &diagnosis);
  *diagnosis.mutable_divergence() = divergence;
  *diagnosis.add_evidence() = divergence.first();
  *diagnosis.mutable_spot() = divergence.first().spot();
  if (divergence.has_step()) diagnosis.set_step(divergence.step());
}

}  // namespace

void SetCause(Role role, v1::Diagnosis* diagnosis) {
  diagnosis->set_cause(CauseOf(role).name);
  diagnosis->set_role(std::string(RoleName(role)));
  diagnosis->set_advice(CauseOf(role).advice);
  diagnosis->set_failure(true);
}

void AddDiagnoses(std::span<const v1::WorkerTail* const> tails, RootCause root,
                  v1::StallReport* report) {
  std::vector<v1::Diagnosis>& diagnoses = root.diagnoses;
  const bool stalled = report->state() == v1::StallReport::STATE_STALLED;
  if (stalled && (root.cause == nullptr || root.cause->outside)) {
    v1::Diagnosis& stuck = *diagnoses.emplace(diagnoses.begin());
    SetCause(Role::kStuck, &stuck);
    if (!report->stalled().empty()) *stuck.mutable_spot() = report->stalled(0).spot();
  }
  if ((stalled || root.timed_out) && diagnoses[0].ranks().empty() && diagnoses[0].hosts().empty() &&
      (stalled || root.cause->blames)) {
    BlameSuspects(*report, &diagnoses[0]);
  }
  if (stalled && report->mismatch()) BlameMismatch(report->stalled(0), &diagnoses[0]);
  for (v1::Diagnosis& diagnosis : diagnoses) {
    if (report->has_step()) diagnosis.set_step(report->step());
  }
  const v1::Divergence* divergence = FindDivergence(tails, !diagnoses.empty() || !report->live());
  if (divergence != nullptr && !root.before_first_step) AddDivergence(*divergence, &root);
  for (v1::Diagnosis& diagnosis : diagnoses) {
    if (diagnosis.evidence().empty()) {
      diagnosis.set_finding(report->finding());  // Only silence tells of it.
    } else {
      AddWording(&diagnosis);
    }
    *report->add_diagnoses() = std::move(diagnosis);
  }
}

}  // namespace tracectl
