#include "daemon/analysis/failures/incidents.h"

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "daemon/model/time.h"
#include "present/wording/stack_text.h"
#include "present/wording/workers.h"
#include "util/time_units.h"

namespace tracectl {
namespace {

using v1::Failure;

struct ToldFailure {
  const Failure* failure;
  bool outlived;
};

Role RoleOf(const Failure& failure) { return ParseRole(failure.role()).value_or(Role::kException); }

const Cause& CauseOfExit(const Failure& exit) {
  constexpr int kShellsSignals = 128;  // A shell adds this to a signal.
  if (!exit.has_exit_code()) return CauseOf(Role::kCrash);
  if (exit.exit_code() < 0) return CauseOfSignal(-std::max(exit.exit_code(), -kShellsSignals));
  const bool signalled =
      exit.exit_code() > kShellsSignals && exit.exit_code() < kShellsSignals + 16;
  return signalled ? CauseOfSignal(exit.exit_code() - kShellsSignals) : CauseOf(Role::kWorkerExit);
}

Incident BeginIncident(const ToldFailure& told) {
  const Failure& failure = *told.failure;
  Incident incident = {.cause = &CauseOf(RoleOf(failure)),
                       .worker = failure.worker(),
                       .lines = {&failure},
                       .telling = &failure,
                       .traced = failure.stack().empty() ? nullptr : &failure,
                       .exit = RoleOf(failure) == Role::kWorkerExit};
  if (incident.exit) incident.cause = &CauseOfExit(failure);
  incident.outlived = told.outlived || (failure.caught() && !incident.cause->outside);
  incident.before_first_step = failure.relaunched();
  v1::Worker& worker = incident.worker;
  // An exit is told by a launcher, whose own rank and host say nothing of who died.
  if (incident.exit && failure.has_exit_code() && failure.pid() == 0) {
    worker.clear_rank();
    worker.clear_host();
  }
  if (failure.has_failed_rank() && (!worker.has_rank() || worker.rank() != failure.failed_rank())) {
    worker.set_rank(failure.failed_rank());
    worker.set_name(RankName(worker.rank()));
    worker.clear_host();
    worker.clear_key();
  }
  if (!failure.host().empty()) worker.set_host(failure.host());
  return incident;
}

bool IsVague(const Cause& cause) {
  return cause.role == Role::kException || cause.role == Role::kLostPeer;
}

// Whether `next`, by the same writer, only tells more of `incident`.
bool Continues(const Incident& incident, const Incident& next) {
  constexpr int64_t kMostLinesOfMessage = 16;
  if (incident.exit || next.exit || incident.ends() || next.ends()) return false;
  if (next.first().chained()) return true;
  const int64_t apart = next.first().line_number() - incident.lines.back()->line_number();
  if (next.first().line_number() == 0 || apart > kMostLinesOfMessage) return false;
  if (next.traced != nullptr || !next.first().host().empty()) return apart == 0;
  // Another process may have printed the same.
  if (next.cause->role == Role::kException && next.first().name() == incident.first().name()) {
    return false;
  }
  return IsVague(*incident.cause) || IsVague(*next.cause) || incident.cause == next.cause;
}

// A traceback begins at the frame that caught its exception.
bool LibraryCaughtUsersError(const Incident& incident) {
  if (incident.traced == nullptr) return false;
  const Frames& stack = incident.traced->stack();
  return IsLibraryFrame(stack[0]) && !std::ranges::all_of(stack, IsLibraryFrame);
}

// An exact cause beats a vague one. Of a chain of plain exceptions, the last was not handled, but
// one that a library wraps around the user's says less than that did.
void Extend(Incident* incident, const Incident& next) {
  incident->lines.push_back(next.telling);
  const bool same = incident->cause == next.cause;
  const bool is_message = next.traced == nullptr && next.cause->role == Role::kLostPeer;
  const bool is_later = next.traced != nullptr && !LibraryCaughtUsersError(*incident);
  if (IsVague(*incident->cause) && (!IsVague(*next.cause) || (same ? is_later : is_message))) {
    incident->cause = next.cause;
    incident->telling = next.telling;
    if (next.traced != nullptr) incident->traced = next.traced;
  }
  if (incident->traced == nullptr) incident->traced = next.traced;
}

// torchrun names its first dead worker twice, and knows its rank and host only the second time.
void DropEarlierReport(const Incident& report, std::vector<Incident>* told) {
  constexpr ptrdiff_t kMostIncidentsBetween = 64;
  const auto begin = told->rbegin();
  const auto end = begin + std::min(std::ssize(*told), kMostIncidentsBetween);
  const auto is_first_report = [](const Incident& other) {
    return other.exit && other.first().pid() != 0 && !other.first().has_failed_rank();
  };
  auto earlier = std::find_if(begin, end, [&](const Incident& other) {
    return is_first_report(other) && other.first().pid() == report.first().pid();
  });
  if (earlier == end) earlier = std::find_if(begin, end, is_first_report);
  if (earlier != end) earlier->lines.clear();
}

std::vector<Incident> JoinLines(std::span<const ToldFailure> failures) {
  std::vector<Incident> told;
  absl::flat_hash_map<absl::string_view, size_t> last_by_writer;
  for (const ToldFailure& failure : failures) {
    Incident next = BeginIncident(failure);
    const auto [last, is_new] = last_by_writer.try_emplace(failure.failure->worker().key());
    if (!is_new && Continues(told[last->second], next)) {
      Extend(&told[last->second], next);
      continue;
    }
    if (next.exit && next.first().pid() != 0 && next.first().has_failed_rank()) {
      DropEarlierReport(next, &told);
    }
    last->second = told.size();
    told.push_back(std::move(next));
  }
  std::erase_if(told, [](const Incident& incident) { return incident.lines.empty(); });
  return told;
}

// Reads a log backwards, to where an earlier attempt ended that left no steps or banner after it.
class AttemptBorder {
 public:
  // Whether `incident` is of an earlier attempt than those that were passed before it.
  bool LiesAfter(const Incident& incident) {
    if (incident.outlived) return false;
    if (DiesTwice(incident) || (incident.ends() && EndedLongBefore(incident)) ||
        WentOnUntilEnded(incident)) {
      return true;
    }
    next_ = &incident;
    if (incident.ends()) next_end_ = &incident;
    if (incident.exit) next_exit_ = &incident;
    const bool is_own = incident.exit
                            ? incident.cause->role == Role::kKilled && incident.first().pid() != 0
                            : !incident.cause->follows && !incident.ends();
    if (is_own) next_error_ = &incident;
    return false;
  }

 private:
  // A process dies only once. Lines with no prefix are one process's, unless a launcher says more.
  bool DiesTwice(const Incident& incident) {
    const v1::Worker& worker = incident.worker;
    if (incident.exit && worker.has_rank()) {
      const int64_t pid = incident.first().pid();
      return pid != 0 && pids_.try_emplace(worker.rank(), pid).first->second != pid;
    }
    const bool alone = !worker.has_rank() && (next_exit_ == nullptr || !IsLaunchers(*next_exit_));
    if (!worker.has_rank() && !alone) return false;
    const bool dies = incident.traced != nullptr || (incident.exit && !IsLaunchers(incident));
    const auto later = raised_.find(worker.name());
    // One error may be logged and then raised again.
    if (dies && later != raised_.end()) return !alone || KindOf(*later->second) != KindOf(incident);
    if (incident.traced != nullptr && !incident.cause->follows) {
      raised_[worker.name()] = &incident;
    }
    return false;
  }

  // A job that hangs after an error prints little before it is ended.
  bool WentOnUntilEnded(const Incident& incident) const {
    constexpr int64_t kMostLines = 100;
    return next_ != nullptr && next_->ends() && next_->cause->outside &&
           incident.cause->role == Role::kException && !incident.worker.has_rank() &&
           next_->first().line_number() - incident.lines.back()->line_number() > kMostLines;
  }

  // A shell tells only of a signal, and names no pid, rank or host.
  static bool IsLaunchers(const Incident& exit) {
    return exit.first().exit_code() >= 0 || exit.first().pid() != 0 || exit.worker.has_rank();
  }

  // Nodes that fail alike do so within a minute, and those that wait time out within two hours.
  bool EndedLongBefore(const Incident& end) const {
    const auto after_ns = [&](const Incident* later) {
      return later == nullptr ? 0 : SaturatingAdd(later->time_ns(), -end.time_ns());
    };
    if (after_ns(next_exit_) > 120 * kMinuteNs) return true;
    if (!end.exit && end.first().dated() && after_ns(next_end_) > 10 * kMinuteNs) return true;
    return next_error_ != nullptr &&
           std::max(after_ns(next_error_), after_ns(next_end_)) > kMinuteNs;
  }

  const Incident* next_ = nullptr;
  const Incident* next_end_ = nullptr;
  const Incident* next_exit_ = nullptr;
  const Incident* next_error_ = nullptr;
  absl::flat_hash_map<int32_t, int64_t> pids_;                      // Of the ranks that exit later.
  absl::flat_hash_map<absl::string_view, const Incident*> raised_;  // Later, by worker.
};

void DropEarlierAttempts(std::vector<Incident>* told) {
  AttemptBorder border;
  auto first = std::find_if(told->rbegin(), told->rend(), [&](const Incident& incident) {
                 return border.LiesAfter(incident);
               }).base();
  if (first == told->begin()) return;
  // Slurm's lines about the end of that attempt may follow.
  while (first + 1 < told->end() && first->ends() && first->first().pid() == 0) ++first;
  told->erase(told->begin(), first);
  for (Incident& incident : *told) incident.before_first_step = true;
}

// A worker's host may be known only from the report of an earlier attempt.
void ForgetEarlierHosts(std::span<const ToldFailure> failures, std::vector<Incident>* told) {
  if (told->empty()) return;
  absl::flat_hash_set<absl::string_view> earlier;
  for (const auto& [failure, outlived] : failures) {
    if (failure->order() < told->front().first().order()) {
      earlier.insert(failure->host());
    } else if (!failure->host().empty()) {
      earlier.erase(failure->host());
    }
  }
  for (Incident& incident : *told) {
    if (earlier.contains(incident.worker.host())) incident.worker.clear_host();
  }
}

}  // namespace

std::vector<std::vector<Incident>> FindIncidents(std::span<const v1::WorkerTail* const> tails,
                                                 WentOnAfter went_on_after) {
  std::map<absl::string_view, std::vector<ToldFailure>> by_log;
  for (const v1::WorkerTail* tail : tails) {
    for (const Failure& failure : tail->failures()) {
      // A NaN that raised nothing is a sample of the loss, and is judged with the others.
      if (RoleOf(failure) == Role::kDivergence && failure.stack().empty()) continue;
      by_log[failure.source()].push_back({&failure, failure.sequel() == Failure::SEQUEL_PROGRESS ||
                                                        went_on_after(*tail, failure)});
    }
  }
  std::vector<std::vector<Incident>> logs;
  for (auto& [path, failures] : by_log) {
    std::ranges::sort(failures, {}, [](const ToldFailure& told) { return told.failure->order(); });
    const auto restart = std::find_if(failures.rbegin(), failures.rend(), [](const auto& told) {
      return told.failure->sequel() == Failure::SEQUEL_NEW_ATTEMPT;
    });
    std::vector<Incident>& told = logs.emplace_back(JoinLines({restart.base(), failures.end()}));
    DropEarlierAttempts(&told);
    ForgetEarlierHosts(failures, &told);
  }
  return logs;
}

std::string KindOf(const Incident& incident) {
  if (incident.cause->role != Role::kException) return std::string(RoleName(incident.cause->role));
  return absl::StrCat(incident.telling->name(), " ",
                      incident.traced == nullptr ? "" : *incident.traced->stack().rbegin());
}

int64_t DatedGap(const Incident& a, const Incident& b) {
  return a.first().dated() && b.first().dated() ? SaturatingAdd(b.time_ns(), -a.time_ns()) : 0;
}

}  // namespace tracectl
