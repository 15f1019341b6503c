// The root cause is found in three stages: each log's first incident that is no mere echo, the
// likeliest of those, and then whatever that is only a symptom of.

#include "daemon/analysis/failures/root_cause.h"

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>

#include "daemon/analysis/roster/workers.h"
#include "daemon/model/time.h"
#include "util/time_units.h"

namespace tracectl {
namespace {

using Incidents = std::vector<const Incident*>;

constexpr size_t kMostDiagnoses = 4;

bool IsLostPeer(const Incident& incident) { return incident.cause->role == Role::kLostPeer; }
bool IsRanked(const Incident* incident) { return incident->worker.has_rank(); }

// Who is at fault where connections broke: the end that they all share, or both ends of just one.
std::set<std::string> SharedEnds(const Incidents& errors,
                                 std::span<const v1::WorkerTail* const> tails) {
  std::map<std::string, std::string> hosts;
  for (const v1::WorkerTail* tail : tails) {
    hosts.insert(tail->hosts_by_address().begin(), tail->hosts_by_address().end());
  }
  std::optional<std::set<std::string>> shared;
  for (const Incident* error : errors) {
    const std::string& peer = error->telling->peer();
    if (peer.empty()) continue;
    std::set<std::string> ends = {hosts.contains(peer) ? hosts[peer] : peer, error->worker.host()};
    std::erase_if(ends,
                  [&](auto& end) { return end.empty() || (shared && !shared->contains(end)); });
    shared = std::move(ends);
  }
  return shared.value_or(std::set<std::string>());
}

// The rank that most of those who name one disagree with.
std::vector<v1::Worker> OddOneOut(const Incidents& errors) {
  std::map<int32_t, size_t> votes;
  for (const Incident* error : errors) {
    if (error->telling->has_peer_rank()) ++votes[error->telling->peer_rank()];
  }
  for (const Incident* error : errors) {
    const size_t against = IsRanked(error) ? votes[error->worker.rank()] : 0;
    if (against >= 2 && against * 2 > errors.size()) return {error->worker};
  }
  return {};
}

class RootFinder {
 public:
  RootFinder(std::span<const v1::WorkerTail* const> tails, WentOnAfter went_on_after)
      : tails_(tails), logs_(FindIncidents(tails, went_on_after)) {}

  RootCause Find() &&;

 private:
  void DismissStrayWitnesses();
  void ShareHosts();
  void GatherCurrent();
  bool IsEcho(const Incident& incident) const;
  const Incident* FirstIn(const std::vector<Incident>& log) const;
  const Incident* Likeliest() const;
  bool Revive(const Incident& root);
  bool Explains(const Incident& cause, const Incident& symptom) const;
  const Incident* Explanation(const Incident& symptom) const;
  const Incident* Symptom(const Incident& root) const;
  Incidents Alike(const Incident& incident) const;
  std::vector<v1::Worker> Blamed(Incidents alike) const;
  v1::Diagnosis Diagnose(const Incident& incident, const Incident* symptom) const;
  void AddConsequences(const Incident& root, const Incident* symptom, RootCause* result) const;

  const std::span<const v1::WorkerTail* const> tails_;
  std::vector<std::vector<Incident>> logs_;
  Incidents current_;
  std::map<int32_t, const Incident*> first_of_rank_;  // Leaving out exits.
  std::map<int32_t, std::string> hosts_;
  bool nameless_lost_peer_ = false;
  bool any_lost_peer_ = false;
};

// A kernel's log also holds what befell other jobs, before this one or after.
void RootFinder::DismissStrayWitnesses() {
  Extent job;
  bool job_failed = false;
  for (const v1::WorkerTail* tail : tails_) {
    if (tail->has_progress_ns()) job.Include({tail->progress_ns(), tail->progress_ns()});
  }
  for (const std::vector<Incident>& log : logs_) {
    for (const Incident& incident : log) {
      if (incident.first().witness() || incident.outlived) continue;
      job_failed = true;
      job.Include({incident.time_ns(), incident.time_ns()});
    }
  }
  for (std::vector<Incident>& log : logs_) {
    for (Incident& incident : log) {
      if (!incident.first().witness()) continue;
      const bool near = incident.time_ns() + 30 * kMinuteNs >= job.first_ns &&
                        incident.time_ns() - 10 * kMinuteNs <= job.last_ns;
      const bool alone = job.empty() && &incident == &log.back();
      incident.outlived |= !alone && !(incident.first().dated() ? near : job_failed);
    }
  }
}

// A launcher's report holds for its other workers, which are consecutive ranks.
void RootFinder::ShareHosts() {
  constexpr int32_t kMostLocalRanks = 1024;
  for (const std::vector<Incident>& log : logs_) {
    for (const Incident& incident : log) {
      const v1::Failure& report = incident.first();
      if (!report.has_failed_rank() || report.host().empty()) continue;
      const int32_t local_rank = std::clamp(report.local_rank(), 0, report.failed_rank());
      const int64_t first = report.failed_rank() - local_rank;
      const int32_t last = std::min(std::max(report.workers(), 1) - 1, kMostLocalRanks);
      for (int32_t i = 0; i <= std::max(last, std::min(local_rank, kMostLocalRanks)); ++i) {
        hosts_[first + i] = report.host();
      }
    }
  }
  for (std::vector<Incident>& log : logs_) {
    for (Incident& incident : log) {
      const auto host = IsRanked(&incident) ? hosts_.find(incident.worker.rank()) : hosts_.end();
      if (host != hosts_.end()) incident.worker.set_host(host->second);
    }
  }
}

void RootFinder::GatherCurrent() {
  current_.clear();
  for (const std::vector<Incident>& log : logs_) {
    for (const Incident& incident : log) {
      if (incident.outlived) continue;
      current_.push_back(&incident);
      any_lost_peer_ |= IsLostPeer(incident);
      nameless_lost_peer_ |= IsLostPeer(incident) && !IsRanked(&incident);
      if (IsRanked(&incident) && !incident.ends()) {
        first_of_rank_.try_emplace(incident.worker.rank(), &incident);
      }
    }
  }
}

// Whether it only follows from an earlier failure of the same process.
bool RootFinder::IsEcho(const Incident& incident) const {
  if (IsRanked(&incident) && !incident.cause->outside) {
    const auto first = first_of_rank_.find(incident.worker.rank());
    if (first != first_of_rank_.end()) {
      return first->second != &incident &&
             (incident.exit || !first->second->cause->IsSymptomOf(*incident.cause));
    }
  }
  // An uncaught error ends in one of these two ways.
  const bool after_error = incident.exit && (incident.cause->role == Role::kWorkerExit ||
                                             incident.first().exit_code() == -SIGABRT);
  return after_error && (IsRanked(&incident) ? nameless_lost_peer_ : any_lost_peer_);
}

// A lost connection is noticed at once, and so is often told before its cause.
const Incident* RootFinder::FirstIn(const std::vector<Incident>& log) const {
  const Incident* lost_peer = nullptr;
  bool exited = false;
  for (const Incident& incident : log) {
    if (incident.outlived) continue;
    if (IsLostPeer(incident)) {
      if (lost_peer == nullptr) lost_peer = &incident;
    } else if (IsEcho(incident)) {
      exited |= incident.exit;
    } else if (!incident.cause->outside || !(exited && lost_peer != nullptr)) {
      return &incident;
    }
  }
  return lost_peer;
}

const Incident* RootFinder::Likeliest() const {
  const auto order = [](const Incident* incident) {
    const bool telling = !incident->exit || incident->cause->role == Role::kKilled;
    return std::pair(
        IsLostPeer(*incident) || incident->cause->role == Role::kCancelled ? 2 : !telling,
        incident->cause->precedence);
  };
  const Incident* best = nullptr;
  for (const std::vector<Incident>& log : logs_) {
    const Incident* first = FirstIn(log);
    if (first == nullptr) continue;
    const int64_t later_ns = best == nullptr ? 0 : DatedGap(*best, *first);
    const bool by_time = best != nullptr && std::abs(later_ns) > kMinuteNs && !IsLostPeer(*best) &&
                         !IsLostPeer(*first);
    if (best == nullptr || (by_time ? later_ns < 0 : order(first) < order(best))) best = first;
  }
  return best;
}

// A process that exits with an error has printed it. Another's buffered steps may follow that.
bool RootFinder::Revive(const Incident& root) {
  if (root.cause->role != Role::kWorkerExit) return false;
  Incident* last = nullptr;
  for (std::vector<Incident>& log : logs_) {
    for (Incident& incident : log) {
      const bool may_be_it =
          !IsRanked(&incident) || !IsRanked(&root) || incident.worker.rank() == root.worker.rank();
      if (incident.outlived && incident.traced != nullptr && may_be_it) last = &incident;
    }
  }
  if (last != nullptr) last->outlived = false;
  return last != nullptr;
}

bool RootFinder::Explains(const Incident& cause, const Incident& symptom) const {
  if (!symptom.cause->IsSymptomOf(*cause.cause) || IsEcho(cause)) return false;
  const std::string& host = symptom.worker.host();
  const bool elsewhere = cause.first().witness() && symptom.cause->blames && !host.empty() &&
                         !host.starts_with(cause.worker.host());
  return !elsewhere && DatedGap(symptom, cause) <= 5 * kMinuteNs;
}

const Incident* RootFinder::Explanation(const Incident& symptom) const {
  const Incident* best = nullptr;
  for (const Incident* other : current_) {
    if (!Explains(*other, symptom)) continue;
    if (best == nullptr || other->cause->precedence < best->cause->precedence) best = other;
  }
  return best;
}

// The kernel and Slurm name no rank, but the rank that it struck has an error of its own.
const Incident* RootFinder::Symptom(const Incident& root) const {
  if (!root.cause->blames || IsRanked(&root) || root.traced != nullptr) return nullptr;
  for (const Incident* other : current_) {
    if (other->cause->blames && !IsEcho(*other) && Explains(root, *other)) return other;
  }
  return nullptr;
}

// The first of them is `incident`.
Incidents RootFinder::Alike(const Incident& incident) const {
  Incidents alike = {&incident};
  const std::string kind = KindOf(incident);
  for (const Incident* other : current_) {
    if (other == &incident || other->cause != incident.cause || other->exit != incident.exit) {
      continue;
    }
    if (!IsEcho(*other) && KindOf(*other) == kind) alike.push_back(other);
  }
  return alike;
}

std::vector<v1::Worker> RootFinder::Blamed(Incidents alike) const {
  const Incident& incident = *alike.front();
  if (incident.cause->role == Role::kCollectiveMismatch) return OddOneOut(alike);
  if (!incident.cause->blames) return {};
  // Once one process has died, launchers kill the others.
  if (incident.exit) return {incident.worker};

  // An error with no prefix is the dead rank's, if there is just one of each.
  Incidents exits;
  size_t nameless = 0;
  for (const Incident* other : current_) {
    if (other->exit && IsRanked(other) && !IsEcho(*other)) exits.push_back(other);
    nameless += !other->ends() && !IsRanked(other) && other->cause->role != Role::kCancelled;
  }
  if (alike.size() == 1 && !IsRanked(&incident) && nameless == 1 && exits.size() == 1) {
    return {exits[0]->worker};
  }
  if (std::ranges::any_of(alike, IsRanked)) std::erase_if(alike, std::not_fn(IsRanked));
  std::vector<v1::Worker> workers;
  for (const Incident* other : alike) workers.push_back(other->worker);
  return workers;
}

// `symptom` may be null.
v1::Diagnosis RootFinder::Diagnose(const Incident& incident, const Incident* symptom) const {
  v1::Diagnosis diagnosis;
  diagnosis.set_cause(incident.cause->name);
  diagnosis.set_role(std::string(RoleName(incident.cause->role)));
  diagnosis.set_advice(incident.cause->advice);
  diagnosis.set_failure(true);
  *diagnosis.mutable_spot() = incident.telling->spot();
  const auto quote = [&](const v1::Failure& line) {
    (*diagnosis.add_evidence() = line).clear_stack();
  };
  quote(*incident.telling);
  if (incident.traced != nullptr) *diagnosis.mutable_stack() = incident.traced->stack();
  // Of a chain, the exception that began it; of a message in several lines, the last.
  const v1::Failure& last = *incident.lines.back();
  if (incident.telling != &incident.first() && incident.cause->role == Role::kException) {
    quote(incident.first());
  } else if (incident.telling != &last && last.stack().empty() &&
             last.role() == incident.telling->role()) {
    quote(last);
  }

  const Incidents alike = Alike(incident);
  std::set<int32_t> reporters;
  for (const Incident* other : alike) {
    if (IsRanked(other) && !other->ends()) reporters.insert(other->worker.rank());
  }
  diagnosis.mutable_reporters()->Add(reporters.begin(), reporters.end());

  std::vector<v1::Worker> workers = Blamed(alike);
  std::set<std::string> hosts;
  if (incident.cause->role == Role::kNetwork) hosts = SharedEnds(alike, tails_);
  for (const Incident* other : alike) {
    if (incident.cause->role == Role::kNodeFailure || other->first().witness()) {
      hosts.insert(other->first().host());
    }
  }
  hosts.erase("");
  if (symptom != nullptr && symptom->cause->role != Role::kWorkerExit) {
    std::vector<v1::Worker> struck = Blamed(Alike(*symptom));
    if (std::ranges::any_of(struck, &v1::Worker::has_rank)) workers = std::move(struck);
    quote(*symptom->telling);
    if (symptom->traced != nullptr) *diagnosis.mutable_stack() = symptom->traced->stack();
    // The job may know the same host by a longer name.
    if (std::ranges::any_of(workers, [](auto& worker) { return !worker.host().empty(); })) {
      hosts.clear();
    }
  }
  diagnosis.mutable_hosts()->Add(hosts.begin(), hosts.end());
  SetCulprits(std::move(workers), &diagnosis);
  return diagnosis;
}

void RootFinder::AddConsequences(const Incident& root, const Incident* symptom,
                                 RootCause* result) const {
  const std::string root_kind = KindOf(root);
  std::set<std::string> kinds = {root_kind, symptom == nullptr ? "" : KindOf(*symptom)};
  std::vector<std::pair<Role, std::set<int32_t>>> consequences;
  const std::set<int32_t> culprits(result->diagnoses[0].ranks().begin(),
                                   result->diagnoses[0].ranks().end());
  for (const Incident* other : current_) {
    if (other->exit || KindOf(*other) == root_kind) continue;
    if (IsEcho(*other) || (IsRanked(other) && culprits.contains(other->worker.rank()))) continue;
    // Launchers cancel the rest of any job that fails.
    if (other->cause->role == Role::kCancelled || other == symptom) continue;
    if (other->cause->follows || other->cause->outside) {
      auto same =
          std::ranges::find(consequences, other->cause->role, [](auto& own) { return own.first; });
      if (same == consequences.end()) same = consequences.insert(same, {other->cause->role, {}});
      if (IsRanked(other)) same->second.insert(other->worker.rank());
    } else if (!root.cause->hangs && other->traced != nullptr &&
               result->diagnoses.size() < kMostDiagnoses && kinds.insert(KindOf(*other)).second) {
      result->diagnoses.push_back(Diagnose(*other, nullptr));
    }
  }
  for (const auto& [role, ranks] : consequences) {
    v1::Diagnosis::Consequence& added = *result->diagnoses[0].add_consequences();
    added.set_role(std::string(RoleName(role)));
    added.mutable_ranks()->Add(ranks.begin(), ranks.end());
  }
}

RootCause RootFinder::Find() && {
  DismissStrayWitnesses();
  ShareHosts();
  GatherCurrent();
  const Incident* root = Likeliest();
  if (root == nullptr) return {};
  if (Revive(*root)) {
    GatherCurrent();
    root = Likeliest();
  }
  // This ends, since causes.yaml has no circle of symptoms.
  while (const Incident* deeper = Explanation(*root)) root = deeper;
  const Incident* symptom = Symptom(*root);

  RootCause result = {.cause = root->cause, .diagnoses = {Diagnose(*root, symptom)}};
  // What processes say as they are ended is no news.
  if (!root->cause->outside) AddConsequences(*root, symptom, &result);
  result.hosts = std::move(hosts_);
  for (const Incident* incident : current_) {
    result.current.insert(incident->lines.begin(), incident->lines.end());
    result.timed_out |= incident->cause->role == Role::kCollectiveTimeout;
    result.certain |= incident->ends() || incident->cause->hangs;
  }
  result.before_first_step = root->before_first_step;
  return result;
}

}  // namespace

RootCause FindRootCause(std::span<const v1::WorkerTail* const> tails, WentOnAfter went_on_after) {
  return RootFinder(tails, went_on_after).Find();
}

void SetCulprits(std::vector<v1::Worker> workers, v1::Diagnosis* diagnosis) {
  std::ranges::stable_sort(workers, WorkerBefore);
  const auto same = [](const v1::Worker& a, const v1::Worker& b) { return !WorkerBefore(a, b); };
  workers.erase(std::ranges::unique(workers, same).begin(), workers.end());
  std::set<int32_t> ranks;
  std::set<std::string> hosts(diagnosis->hosts().begin(), diagnosis->hosts().end());
  for (const v1::Worker& worker : workers) {
    if (worker.has_rank()) ranks.insert(worker.rank());
    if (!worker.host().empty()) hosts.insert(worker.host());
  }
  diagnosis->mutable_workers()->Assign(workers.begin(), workers.end());
  diagnosis->mutable_ranks()->Assign(ranks.begin(), ranks.end());
  diagnosis->mutable_hosts()->Assign(hosts.begin(), hosts.end());
}

}  // namespace tracectl
