#include "daemon/analysis/samples/standstill.h"

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "daemon/analysis/measures/sample_times.h"
#include "daemon/analysis/waits/wait_graph.h"

namespace tracectl {
namespace {

using Member = SampledJob::Member;
using v1::Position;

// How long a rank may stand still: while others wait for it, or with a plain sign of trouble;
constexpr int64_t kPatienceWithCulpritNs = 10'000'000'000;
// where all stand alike, as they do while a server or a GPU works for them;
constexpr int64_t kPatienceWithAllNs = 60'000'000'000;
// and in a pause, or while its child works. That is half of NCCL's default timeout.
constexpr int64_t kPatienceWithPauseNs = 300'000'000'000;

// What a rank's samples say of its part in a standstill. The later, the more it stands out.
enum class Sign : uint8_t {
  kMoving,
  kUnknown,
  kWaiting,
  kStill,
  kLoading,
  kSilent,
  kEnded,
  kUnheard,
  // These two are trouble whatever the other ranks do.
  kBlockedOnFile,
  kStopped,
};

bool IsOnFile(const Position& position) {
  return position.file().starts_with('/') && !position.file().starts_with("/dev/");
}

bool Waits(const Member* member) { return member->activity == Position::ACTIVITY_WAITING; }

class StandstillFinder {
 public:
  StandstillFinder(const SampledJob& job, bool trains, std::optional<int64_t> patience_ns)
      : job_(job), trains_(trains), patience_ns_(patience_ns) {
    for (const Member& member : job.members) by_sign_[SignOf(member)].push_back(&member);
    PresumeTheMajorityWaits();
  }

  std::optional<v1::Standstill> Find() const;

 private:
  bool IsOverdue(const Member& member, int64_t default_patience_ns) const;
  bool AreOverdue(const MemberGroup& group, int64_t default_patience_ns) const {
    return std::ranges::all_of(group,
                               [&](auto* own) { return IsOverdue(*own, default_patience_ns); });
  }
  Sign SignOf(const Member& member) const;
  void PresumeTheMajorityWaits();
  std::optional<HoldUp> FindHoldUpInDumps() const;
  std::optional<v1::Standstill> FindOddWaiters(const MemberGroup& all) const;
  std::optional<v1::Standstill> FindAmongEquals(const MemberGroup& all) const;
  v1::Standstill Describe(const MemberGroup& culprits, const MemberGroup& waiters) const;

  const SampledJob& job_;
  const bool trains_;
  const std::optional<int64_t> patience_ns_;
  std::map<Sign, MemberGroup> by_sign_;  // No group is empty.
};

// What a line has taken before, it may take again.
bool StandstillFinder::IsOverdue(const Member& member, int64_t default_patience_ns) const {
  const int64_t usual_ns = std::max(member.samples->step_ns(), member.samples->longest_stay_ns());
  return member.still_ns >= patience_ns_.value_or(default_patience_ns) &&
         member.still_ns / 2 >= usual_ns;
}

Sign StandstillFinder::SignOf(const Member& member) const {
  const v1::WorkerSamples& samples = *member.samples;
  const Position& position = samples.position();
  const bool overdue = IsOverdue(member, kPatienceWithCulpritNs);
  switch (member.activity) {
    case Position::ACTIVITY_WAITING:
      return member.still_ns >= kStandsStillNs ? Sign::kWaiting : Sign::kMoving;
    case Position::ACTIVITY_ENDED:
      return overdue ? Sign::kEnded : Sign::kUnknown;
    case Position::ACTIVITY_UNHEARD:
      return overdue ? Sign::kUnheard : Sign::kMoving;
    case Position::ACTIVITY_STOPPED:
      return overdue ? Sign::kStopped : Sign::kMoving;
    default:
      break;
  }
  const bool saves = IsOnFile(position) && position.action() == "writing";
  const bool excused =
      samples.paused() || saves || (samples.has_running_child() && !IsOnFile(position));
  if (!overdue || samples.busy() || (excused && !IsOverdue(member, kPatienceWithPauseNs))) {
    return position.stack().empty() ? Sign::kUnknown : Sign::kMoving;
  }
  if (IsOnFile(position)) return Sign::kBlockedOnFile;
  if (member.activity == Position::ACTIVITY_SILENT) return Sign::kSilent;
  return member.activity == Position::ACTIVITY_LOADING ? Sign::kLoading : Sign::kStill;
}

// Any line can wait: a GPU whose queue is full holds up the next call, whatever that is.
void StandstillFinder::PresumeTheMajorityWaits() {
  const auto still = by_sign_.find(Sign::kStill);
  if (still == by_sign_.end()) return;
  const MemberGroup most = GroupByStack(still->second).back();
  if (most.size() * 2 <= job_.members.size() || most.size() == job_.members.size()) return;
  std::erase_if(still->second, [&](auto* own) { return std::ranges::binary_search(most, own); });
  if (still->second.empty()) by_sign_.erase(still);
  MemberGroup& waiters = by_sign_[Sign::kWaiting];
  waiters.insert(waiters.end(), most.begin(), most.end());
}

std::optional<v1::Standstill> StandstillFinder::Find() const {
  if (by_sign_.empty()) return std::nullopt;
  const auto& [sign, suspects] = *by_sign_.rbegin();
  const auto waiting = by_sign_.find(Sign::kWaiting);
  const MemberGroup waiters = waiting == by_sign_.end() ? MemberGroup() : waiting->second;
  if (sign >= Sign::kBlockedOnFile) return Describe(suspects, waiters);
  // Those that stand may be waiting for one that works, or for one that is not seen.
  if (by_sign_.begin()->first <= Sign::kUnknown) return std::nullopt;
  if (sign > Sign::kWaiting && !waiters.empty()) return Describe(suspects, waiters);
  MemberGroup present;
  for (const Member& member : job_.members) {
    if (member.activity != Position::ACTIVITY_ENDED) present.push_back(&member);
  }
  return FindAmongEquals(present);
}

// Unset unless every rank has dumped its collectives since it stopped.
std::optional<HoldUp> StandstillFinder::FindHoldUpInDumps() const {
  const v1::WorkerSamples& first = *job_.members.front().samples;
  const int64_t earliest_ns =
      first.position().spot().start_ns() - 2 * first.step_ns() - kStandsStillNs;
  ProgressByRank progress;
  for (const v1::WorkerTail* dump : job_.dumps) {
    if (dump->spot().start_ns() < earliest_ns) continue;
    progress[dump->worker().rank()].assign(dump->nccl().pointer_begin(),
                                           dump->nccl().pointer_end());
  }
  return progress.size() == job_.members.size() ? FindHoldUp(progress) : std::nullopt;
}

// Where all wait. Stacks can mislead, since a CPU runs ahead of its GPU, so dumps have the word.
std::optional<v1::Standstill> StandstillFinder::FindOddWaiters(const MemberGroup& all) const {
  const std::vector<MemberGroup> groups = GroupByStack(all);
  const std::optional<HoldUp> hold_up = FindHoldUpInDumps();
  const bool mismatch = hold_up ? hold_up->kind == HoldUp::kMismatch
                                : groups.size() == 2 && std::ranges::all_of(all, Waits);
  const bool nameless =
      hold_up ? hold_up->culprits.empty() : groups.front().size() * 2 >= all.size();
  if (!mismatch && (!hold_up || nameless)) return std::nullopt;
  MemberGroup odd;
  MemberGroup rest;
  for (const Member* member : all) {
    const bool is_odd = hold_up && !nameless ? hold_up->culprits.contains(member->worker().rank())
                                             : std::ranges::binary_search(groups.front(), member);
    (is_odd ? odd : rest).push_back(member);
  }
  // While a job starts up, its ranks take different paths into one slow collective.
  const bool is_sure = trains_ || (hold_up && mismatch);
  if (odd.empty() || !AreOverdue(odd, is_sure ? kPatienceWithCulpritNs : kPatienceWithAllNs)) {
    return std::nullopt;
  }
  v1::Standstill standstill = Describe(odd, rest);
  standstill.set_mismatch(mismatch);
  if (nameless) standstill.clear_culprits();
  return standstill;
}

// All of them wait, or none does.
std::optional<v1::Standstill> StandstillFinder::FindAmongEquals(const MemberGroup& all) const {
  if (all.empty()) return std::nullopt;
  if (by_sign_.contains(Sign::kWaiting) && job_.missing_ranks.empty()) {
    if (std::optional<v1::Standstill> odd = FindOddWaiters(all)) return odd;
  }
  // A process that never trained and waits for no other may be a server, or asleep.
  if (!trains_ && std::ranges::none_of(all, Waits)) return std::nullopt;
  if (!AreOverdue(all, trains_ ? kPatienceWithAllNs : kPatienceWithPauseNs)) return std::nullopt;
  v1::Standstill standstill = Describe(GroupByStack(all).back(), {});
  if (job_.members.size() > 1 || !job_.missing_ranks.empty()) standstill.clear_culprits();
  return standstill;
}

v1::Standstill StandstillFinder::Describe(const MemberGroup& culprits,
                                          const MemberGroup& waiters) const {
  v1::Standstill standstill;
  // What all ranks suffer alike is the fault of none.
  if (culprits.size() == 1 || culprits.size() < job_.members.size()) {
    for (const Member* culprit : culprits) *standstill.add_culprits() = culprit->worker();
  }
  *standstill.mutable_position() = PositionOf(culprits);
  standstill.set_waiters(waiters.size());
  if (!waiters.empty()) *standstill.mutable_waiting() = PositionOf(GroupByStack(waiters).back());
  standstill.set_ranks(job_.members.size());
  standstill.set_missing_ranks(job_.missing_ranks.size());
  return standstill;
}

}  // namespace

std::optional<v1::Standstill> FindStandstill(const SampledJob& job, bool logs_steps,
                                             std::optional<int64_t> patience_ns) {
  const bool has_steps = std::ranges::any_of(
      job.members, [](const Member& member) { return member.samples->position().has_step(); });
  return StandstillFinder(job, logs_steps || has_steps, patience_ns).Find();
}

}  // namespace tracectl
