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
    return !row.nccl().empty() || std::ranges::any_of(row.failures(), [](const v1::Failure& own) {
      return own.role() == RoleName(Role::kCollectiveTimeout);
    });
  }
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
  for (const v1::NcclStatus* status : worker.nccl) *row.add_nccl() = *status;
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

bool WaitsInAnotherGroup(const v1::StalledWorker& row, const std::string& group) {
  return std::ranges::any_of(row.nccl(), [&](const v1::NcclStatus& status) {
    return status.group() != group && status.last_enqueued() > status.last_completed();
  });
}

void AddNcclClues(std::vector<Candidate>* candidates) {
  struct Furthest {
    int64_t enqueued = -1;
    int64_t completed = -1;
    bool level = true;  // All of its ranks enqueued the same work.
  };
  std::map<std::string, Furthest> groups;
  for (const Candidate& candidate : *candidates) {
    for (const v1::NcclStatus& status : candidate.row.nccl()) {
      const auto [entry, first] = groups.try_emplace(status.group());
      Furthest& group = entry->second;
      group.level &= first || group.enqueued == status.last_enqueued();
      group.enqueued = std::max(group.enqueued, status.last_enqueued());
      group.completed = std::max(group.completed, status.last_completed());
    }
  }
  for (Candidate& candidate : *candidates) {
    for (const v1::NcclStatus& status : candidate.row.nccl()) {
      const Furthest& group = groups[status.group()];
      const int64_t own = group.level ? status.last_completed() : status.last_enqueued();
      const int64_t furthest = group.level ? group.completed : group.enqueued;
      if (own == furthest) continue;
      const bool weak = group.level || WaitsInAnotherGroup(candidate.row, status.group());
      Clue& clue =
          candidate.AddClue(weak ? kWeakClue : kStrongClue,
                            group.level ? Clue::KIND_COMPLETED_LESS : Clue::KIND_ENQUEUED_LESS);
      clue.set_own(own);
      clue.set_furthest(furthest);
      break;
    }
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
    if (candidate.TimedOut() && timed_out++ == 0) speaker = candidate.row;
  }
  if (timed_out == 0) return;
  // A launcher may show only some ranks' output, or kill the rest once one has timed out.
  const bool most_timed_out = timed_out * 2 > static_cast<size_t>(*known.rbegin());
  for (int32_t rank = 0; most_timed_out && rank < *known.rbegin(); ++rank) {
    if (known.contains(rank)) continue;
    v1::Worker& worker = *candidates->emplace_back().row.mutable_worker();
    worker.set_run(speaker.worker().run());
    worker.set_rank(rank);
    worker.set_name(RankName(rank));
  }
  for (Candidate& candidate : *candidates) {
    if (!candidate.row.worker().has_rank() || candidate.TimedOut()) continue;
    candidate.AddClue(most_timed_out ? kStrongClue : kWeakClue, Clue::KIND_SILENT);
    if (candidate.row.spot().track_key().empty()) {
      candidate.row.mutable_spot()->set_start_ns(speaker.spot().start_ns());
    }
  }
}

}  // namespace

std::vector<v1::StalledWorker> RankSuspects(const std::vector<StoppedWorker>& workers,
                                            const v1::Diagnosis& root) {
  constexpr size_t kWorkersWithLines = 16;
  std::vector<Candidate> candidates;
  candidates.reserve(workers.size());
  for (const StoppedWorker& worker : workers) candidates.push_back(Describe(worker));
  AddNcclClues(&candidates);
  AddPositionClues(&candidates);
  AddPauseClues(&candidates);
  AddSilenceClues(&candidates);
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
  }
  return rows;
}

}  // namespace tracectl
