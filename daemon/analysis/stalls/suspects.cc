#include "daemon/analysis/stalls/suspects.h"

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <tuple>
#include <utility>

#include "daemon/analysis/roster/workers.h"
#include "daemon/model/role.h"
#include "present/wording/workers.h"

namespace tracectl {
namespace {

using Clue = v1::StalledWorker::Clue;

// How much each clue weighs. Clues add up, and one that is strong makes a suspect by itself.
constexpr int kOwnError = 32;
constexpr int kStrongClue = 8;
constexpr int kBehindInStep = 4;
constexpr int kWeakClue = 1;

struct Candidate {
  const StoppedWorker* worker = nullptr;  // Null for a rank that left no log.
  v1::StalledWorker row;
  int weight = 0;

  bool TimedOut() const {
    return std::ranges::any_of(row.failures(), [](const v1::Failure& own) {
      return own.role() == RoleName(Role::kCollectiveTimeout);
    });
  }
  bool Waits() const { return TimedOut() || std::ranges::any_of(row.nccl(), IsUnfinished); }
  Clue& AddClue(int its_weight, Clue::Kind kind) {
    weight += its_weight;
    Clue& clue = *row.add_clues();
    clue.set_kind(kind);
    return clue;
  }
};

Candidate Describe(const StoppedWorker& worker) {
  const v1::WorkerTail& tail = *worker.tail;
  Candidate candidate{.worker = &worker};
  v1::StalledWorker& row = candidate.row;
  *row.mutable_worker() = tail.worker();
  *row.mutable_spot() = tail.spot();
  if (tail.inside()) {
    row.set_phase(tail.phase());
  } else if (tail.has_progress_ns()) {
    row.set_phase(AfterPhase(tail.phase()));
  }
  if (tail.has_step()) row.set_step(tail.step());
  row.set_silent_ns(tail.silent_ns());
  row.set_step_ns(tail.step_ns());
  *row.mutable_last_lines() = tail.last_lines();
  // The members of a large group would be most of the answer.
  for (const v1::NcclStatus* status : worker.nccl) (*row.add_nccl() = *status).clear_members();
  for (const v1::Failure* failure : worker.failures) {
    (*row.add_failures() = *failure).clear_stack();
  }
  return candidate;
}

// Marks those that the root cause blames, and adds the ranks among them that left no log.
void AddRootClues(const v1::Diagnosis& root, std::vector<Candidate>* candidates) {
  if (root.evidence().empty()) return;
  const v1::Failure& failure = root.evidence(0);
  std::map<std::string, size_t> by_name;
  for (size_t i = 0; i < candidates->size(); ++i) by_name[(*candidates)[i].row.worker().name()] = i;
  for (const v1::Worker& worker : root.workers()) {
    const auto [known, is_new] = by_name.try_emplace(worker.name(), candidates->size());
    if (is_new) *candidates->emplace_back().row.mutable_spot() = root.spot();
    Candidate& candidate = (*candidates)[known->second];
    *candidate.row.mutable_worker() = worker;
    // An error of a launcher, or of a writer with no name, points at no rank.
    const bool of_a_rank = worker.has_rank() || (!is_new && candidate.worker->stuck);
    const bool exited = failure.role() == RoleName(Role::kWorkerExit);
    if (exited && !worker.has_rank()) continue;
    candidate
        .AddClue(of_a_rank ? kOwnError : kWeakClue,
                 exited ? Clue::KIND_DIED_FIRST : Clue::KIND_OWN_ERROR)
        .set_name(failure.name());
  }
}

// Ranks wait for the one that has come least far, unless that is most of them.
void AddPositionClues(std::vector<Candidate>* candidates) {
  const auto position = [](const Candidate* candidate) {
    const v1::WorkerTail& tail = *candidate->worker->tail;
    return std::pair(tail.step(), 1.0 * tail.marks() / std::max(1U, tail.marks_per_step()));
  };
  std::vector<Candidate*> placed;
  for (Candidate& candidate : *candidates) {
    const v1::WorkerTail& tail = *candidate.worker->tail;
    if (tail.beats() > 0 && tail.has_step()) placed.push_back(&candidate);
  }
  if (placed.empty()) return;
  const auto least = position(std::ranges::min(placed, {}, position));
  const size_t behind = std::ranges::count(placed, least, position);
  for (Candidate* candidate : placed) {
    if (behind * 2 <= placed.size() && position(candidate) == least) {
      candidate->AddClue(kBehindInStep, Clue::KIND_BEHIND_IN_STEP);
    }
  }
}

// A pause that all ranks are in, as an evaluation is, singles none out.
void AddPauseClues(std::vector<Candidate>* candidates) {
  const auto paused = [](const Candidate& candidate) { return candidate.worker->paused; };
  if (std::ranges::count_if(*candidates, paused) * 2 > std::ssize(*candidates)) return;
  for (Candidate& candidate : *candidates) {
    if (!paused(candidate)) continue;
    candidate.AddClue(kStrongClue, Clue::KIND_NEVER_LEFT_PAUSE)
        .set_name(candidate.worker->tail->pause());
  }
}

Candidate& AddRankWithNoLog(const std::string& run, int32_t rank,
                            std::vector<Candidate>* candidates) {
  v1::Worker& worker = *candidates->emplace_back().row.mutable_worker();
  worker.set_run(run);
  worker.set_rank(rank);
  worker.set_name(RankName(rank));
  return candidates->back();
}

void AddHoldUpClue(HoldUp::Kind kind, const v1::NcclStatus& awaited, Candidate* culprit) {
  Clue& clue = culprit->AddClue(kStrongClue, Clue::KIND_NEVER_JOINED);
  *clue.mutable_awaited() = awaited;
  if (kind == HoldUp::kMissing) return clue.set_kind(Clue::KIND_NO_DUMP);
  const auto own = std::ranges::find(culprit->row.nccl(), awaited.group(), &v1::NcclStatus::group);
  if (own == culprit->row.nccl().end() || awaited.has_peer()) return;
  if (kind == HoldUp::kMismatch) {
    clue.set_kind(Clue::KIND_OTHER_CALL);
    *clue.mutable_instead() = *own;
  } else if (own->last_completed() < awaited.last_completed() && IsUnfinished(*own)) {
    clue.set_kind(Clue::KIND_COMPLETED_LESS);
    clue.set_own(own->last_completed());
    clue.set_furthest(awaited.last_completed());
  } else if (awaited.operation().empty() || IsUnfinished(*own)) {
    clue.set_kind(Clue::KIND_ENQUEUED_LESS);
    clue.set_own(own->last_enqueued());
    clue.set_furthest(awaited.last_enqueued());
  }
}

void AddHoldUpClues(HoldUp hold_up, std::vector<Candidate>* candidates) {
  for (Candidate& candidate : *candidates) {
    if (!candidate.row.worker().has_rank()) continue;
    const auto culprit = hold_up.culprits.extract(candidate.row.worker().rank());
    if (culprit) AddHoldUpClue(hold_up.kind, *culprit.mapped(), &candidate);
  }
  const std::string run = candidates->front().row.worker().run();
  for (const auto& [rank, awaited] : hold_up.culprits) {
    AddHoldUpClue(hold_up.kind, *awaited, &AddRankWithNoLog(run, rank, candidates));
  }
}

// A rank that never entered the collective has no timeout to report.
void AddSilenceClues(std::vector<Candidate>* candidates) {
  std::set<int32_t> known;
  size_t timed_out = 0;
  v1::StalledWorker speaker;
  for (const Candidate& candidate : *candidates) {
    if (!candidate.row.worker().has_rank()) continue;
    known.insert(candidate.row.worker().rank());
    if (candidate.Waits() && timed_out++ == 0) speaker = candidate.row;
  }
  if (timed_out == 0) return;
  // A launcher may show only some ranks' output, or kill the rest once one has timed out.
  const bool most_timed_out = timed_out * 2 > static_cast<size_t>(*known.rbegin());
  for (int32_t rank = 0; most_timed_out && rank < *known.rbegin(); ++rank) {
    if (!known.contains(rank)) AddRankWithNoLog(speaker.worker().run(), rank, candidates);
  }
  for (Candidate& candidate : *candidates) {
    if (!candidate.row.worker().has_rank() || candidate.Waits()) continue;
    candidate.AddClue(most_timed_out ? kStrongClue : kWeakClue, Clue::KIND_SILENT);
    if (candidate.row.spot().track_key().empty()) {
      candidate.row.mutable_spot()->set_start_ns(speaker.spot().start_ns());
    }
  }
}

}  // namespace

std::optional<HoldUp> FindHoldUp(const std::vector<StoppedWorker>& workers) {
  ProgressByRank ranks;
  for (const StoppedWorker& worker : workers) {
    const v1::Worker& who = worker.tail->worker();
    if (who.has_rank() && !worker.nccl.empty()) ranks[who.rank()] = worker.nccl;
  }
  return FindHoldUp(ranks);
}

std::vector<v1::StalledWorker> RankSuspects(const std::vector<StoppedWorker>& workers,
                                            const v1::Diagnosis& root,
                                            const std::optional<HoldUp>& hold_up) {
  constexpr size_t kWorkersWithLines = 16;
  std::vector<Candidate> candidates;
  candidates.reserve(workers.size());
  for (const StoppedWorker& worker : workers) candidates.push_back(Describe(worker));
  AddPositionClues(&candidates);
  AddPauseClues(&candidates);
  if (hold_up && !hold_up->culprits.empty()) {
    AddHoldUpClues(*hold_up, &candidates);
  } else if (!hold_up || hold_up->kind != HoldUp::kMismatch) {
    AddSilenceClues(&candidates);
  }
  AddRootClues(root, &candidates);
  std::erase_if(candidates, [](const Candidate& candidate) {
    return candidate.weight == 0 && !candidate.worker->stuck && candidate.row.failures().empty() &&
           candidate.row.nccl().empty();
  });
  std::ranges::sort(candidates, [](const Candidate& a, const Candidate& b) {
    return a.weight != b.weight ? a.weight > b.weight
                                : WorkerBefore(a.row.worker(), b.row.worker());
  });

  std::vector<v1::StalledWorker> rows;
  const int heaviest = candidates.empty() ? 0 : candidates.front().weight;
  const int enough = heaviest >= kOwnError ? kOwnError : std::clamp(heaviest, 1, kStrongClue);
  for (Candidate& candidate : candidates) {
    const bool timed_out = candidate.TimedOut();
    v1::StalledWorker& row = rows.emplace_back(std::move(candidate.row));
    row.set_suspect(candidate.weight >= enough);
    row.set_doubtful(row.suspect() && candidate.weight < kBehindInStep);
    row.set_timed_out(timed_out);
    if (rows.size() > kWorkersWithLines) row.clear_last_lines();
    const auto awaited = std::ranges::find_if(row.nccl(), IsUnfinished);
    if (row.phase().empty() && awaited != row.nccl().end()) row.set_phase(awaited->operation());
  }
  return rows;
}

}  // namespace tracectl
