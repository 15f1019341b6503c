#include "daemon/outside/observed_process.h"

#include <algorithm>
#include <span>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "util/text/utf8.h"

namespace tracectl {
namespace {

constexpr absl::Duration kStillAfter = absl::Seconds(5);
// The analysis needs no more than this to judge a standstill.
constexpr absl::Duration kStuckAfter = absl::Seconds(11);
constexpr absl::Duration kRecheckStillEvery = absl::Seconds(10);
constexpr absl::Duration kMemoryEvery = absl::Seconds(10);
constexpr absl::Duration kRetryPySpyAfter = absl::Seconds(60);
constexpr int kMaxPySpyFailures = 3;
constexpr uint64_t kMaxStackChangesPerRound = 1000;
constexpr size_t kMaxChildren = 64;

constexpr char kMayNotAttach[] =
    "tracectld may not attach to the job; allow it with `sysctl kernel.yama.ptrace_scope=0` or, in "
    "a container, the capability SYS_PTRACE";

std::optional<Vitals> WithValidText(std::optional<Vitals> vitals) {
  if (!vitals) return vitals;
  for (std::string* text : {&vitals->stat.name, &vitals->sleep.file}) *text = ToValidUtf8(*text);
  return vitals;
}

BlockedOn BlockedIn(const Sleep& sleep) {
  return {sleep.kernel_function, sleep.action, sleep.file};
}

sample_state::Usage UsageIn(const Vitals& vitals, int64_t time_ns) {
  sample_state::Usage usage;
  usage.set_time_ns(time_ns);
  usage.set_state(vitals.stat.state);
  usage.set_cpu_ms(vitals.stat.cpu_ms);
  usage.set_resident_bytes(vitals.resident_bytes);
  if (vitals.read_bytes) usage.set_read_bytes(*vitals.read_bytes);
  if (vitals.written_bytes) usage.set_written_bytes(*vitals.written_bytes);
  return usage;
}

}  // namespace

ObservedProcess::ObservedProcess(Store* store, HangGuard* guard, const FoundProcess& found,
                                 std::string host)
    : guard_(*guard),
      stat_(found.stat),
      host_(std::move(host)),
      source_(store, found.stat, found.run),
      frames_(found.stat.pid) {
  Update(found);
}

void ObservedProcess::Update(const FoundProcess& found) {
  children_ = found.children;
  children_.resize(std::min(children_.size(), kMaxChildren));

  // Places that were counted would shift as other ranks end, so the first one holds.
  sample_state::Identity identity = source_.identity();
  const Place& place = found.place;
  if (identity.has_rank() || identity.has_local_rank()) return;
  if (place == Place() && !identity.pid().empty()) return;
  identity.set_host(host_);
  identity.set_pid(absl::StrCat(stat_.pid));
  identity.set_name(ToValidUtf8(found.script.empty() ? stat_.name : found.script));
  if (place.rank) identity.set_rank(*place.rank);
  if (place.local_rank) identity.set_local_rank(*place.local_rank);
  if (place.world_size) identity.set_world_size(*place.world_size);
  source_.timeline().Identify(absl::GetCurrentTimeNanos(), identity);
}

bool ObservedProcess::WantsStacks(bool in_burst) {
  const SteadyTime now = SteadyNow();
  is_in_burst_ = in_burst;
  const bool is_possible = vitals_ && vitals_->may_attach && now >= retry_at_;
  if (is_possible && in_burst) return true;
  if (is_possible && stacks_at_ - stack_changed_at_ >= kStillAfter) {
    return now - stacks_at_ >= kRecheckStillEvery;
  }
  ForgetStack();
  return false;
}

void ObservedProcess::ForgetStack() {
  if (std::exchange(stacks_since_, kNever) == kNever) return;
  stack_changed_at_ = kNever;
  source_.timeline().ForgetStack(absl::GetCurrentTimeNanos());
}

void ObservedProcess::AddStacks(const absl::StatusOr<StackSamples>& samples, TimeRange when,
                                const RoleNames& role_names) {
  const SteadyTime now = SteadyNow();
  if (!samples.ok()) {
    if (absl::IsDataLoss(samples.status()) && ++failures_ < kMaxPySpyFailures) return;
    obstacle_ = std::string(samples.status().message());
    // Looking for the program costs nothing, and the user may be installing it.
    if (!absl::IsNotFound(samples.status())) retry_at_ = now + kRetryPySpyAfter;
    return ForgetStack();
  }
  failures_ = 0;
  obstacle_.clear();

  const auto frames = frames_.Describe(samples->frames, role_names, guard_);
  const auto frames_of = [&](const StackSamples::Stack& stack) {
    std::vector<const sample_state::Frame*> result(stack.size());
    std::ranges::transform(stack, result.begin(), [&](uint32_t index) { return frames[index]; });
    return result;
  };
  SampleTimeline timeline = source_.timeline();
  const uint64_t changes = source_.changes();
  const int64_t interval_ns = (when.end_ns - when.begin_ns) / std::ssize(samples->main_thread);
  int64_t time_ns = when.begin_ns;
  for (const StackSamples::Stack& stack : samples->main_thread) {
    if (source_.changes() - changes > kMaxStackChangesPerRound) break;
    timeline.SetStack(time_ns, frames_of(stack));
    time_ns += interval_ns;
  }
  stacks_at_ = now;
  stacks_since_ = std::min(stacks_since_, now - absl::Nanoseconds(when.end_ns - when.begin_ns));
  if (source_.changes() != changes) {
    stack_changed_at_ = now;
    has_threads_ = false;
  } else if (now - stack_changed_at_ >= kStillAfter && !std::exchange(has_threads_, true)) {
    for (const auto& [name, stack] : samples->other_threads) {
      timeline.AddThread(when.end_ns, name, frames_of(stack));
    }
  }
}

bool ObservedProcess::AddVitals() {
  const pid_t pid = stat_.pid;
  const bool try_attach =
      !vitals_ || vitals_->may_attach || (is_in_burst_ && SteadyNow() >= retry_at_);
  const auto read = guard_.Read(ProcPath(pid, "stat"), [=] { return ReadVitals(pid, try_attach); });
  if (!read) return true;
  const std::optional<Vitals> before = std::exchange(vitals_, WithValidText(*read));
  const SteadyTime now = SteadyNow();
  const int64_t now_ns = absl::GetCurrentTimeNanos();
  SampleTimeline timeline = source_.timeline();
  if (!vitals_ || vitals_->stat.start_ticks != stat_.start_ticks) {
    timeline.End(now_ns, "gone", "");
    source_.Close();
    return false;
  }

  timeline.AddUsage(UsageIn(*vitals_, now_ns));
  if (now >= memory_due_) {
    memory_due_ = now + kMemoryEvery;
    const auto bytes =
        guard_.Read(ProcPath(pid, "cgroup"), [pid] { return ReadAvailableBytes(pid); });
    if (bytes && *bytes) timeline.AddAvailableMemory(now_ns, **bytes);
  }
  const Sleep& sleep = vitals_->sleep;
  if (!before || before->context_switches != vitals_->context_switches ||
      vitals_->stat.state == "R") {
    ran_at_ = now;
    timeline.ClearBlocked(now_ns);
  } else if (!sleep.kernel_function.empty() || !sleep.file.empty()) {
    timeline.SetBlocked(now_ns, BlockedIn(sleep));
  }
  // A main thread that waits for its DataLoader wakes every few seconds, but its stack stays.
  const bool is_still = now - std::min(ran_at_, stack_changed_at_) >= kStillAfter;
  if (!std::exchange(has_children_, is_still) && is_still) AddChildren(now_ns, vitals_->may_attach);

  if (try_attach && !vitals_->may_attach) {
    obstacle_ = kMayNotAttach;
    retry_at_ = now + kRetryPySpyAfter;
  }
  source_.Publish(obstacle_.empty() ? "" : "it has no stacks: " + obstacle_);
  return !source_.is_erased();
}

void ObservedProcess::AddChildren(int64_t time_ns, bool try_attach) {
  for (const pid_t pid : children_) {
    const auto read =
        guard_.Read(ProcPath(pid, "stat"), [=] { return ReadVitals(pid, try_attach); });
    const std::optional<Vitals> child = WithValidText(read.value_or(std::nullopt));
    if (!child || child->stat.parent != stat_.pid) continue;
    source_.timeline().AddChild(time_ns, pid, child->stat.name, child->stat.state,
                                BlockedIn(child->sleep));
  }
}

bool ObservedProcess::Covers(absl::Duration span) const {
  const SteadyTime now = SteadyNow();
  // It takes two rounds to see that a main thread is blocked.
  if (!obstacle_.empty())
    return now - found_at_ >= std::clamp(span, absl::Seconds(1.5), kStuckAfter);
  const bool is_stuck = stacks_at_ - stack_changed_at_ >= kStuckAfter;
  return (is_stuck || stacks_at_ - stacks_since_ >= span) && now - stacks_at_ < absl::Seconds(1);
}

}  // namespace tracectl
