#include "daemon/rpc/memory_budget.h"

#include <malloc.h>
#include <unistd.h>

#include <algorithm>
#include <new>
#include <numeric>
#include <sstream>
#include <string>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "spdlog/spdlog.h"
#include "util/status_macros.h"
#include "util/system/file.h"
#include "util/text/units.h"

namespace tracectl {
namespace {

// Each uses all cores, so more only help a quick call past slow ones.
constexpr size_t kCallsStartedAtOnce = 2;
// By then, the call before has shown some of what it needs.
constexpr absl::Duration kBetweenFurtherCalls = absl::Milliseconds(200);
constexpr int64_t kBetweenLooksNs = 10'000'000;
constexpr uint64_t kWorthReturningBytes = 32 << 20;

absl::Status RefuseCall(absl::string_view name, absl::string_view cause) {
  const std::string message = absl::StrCat(name, " was stopped because ", cause,
                                           ". Ask about less, with --run, --rank or --range");
  spdlog::error("{}", message);
  return absl::ResourceExhaustedError(message);
}

}  // namespace

uint64_t HeapBytes() {
  uint64_t mapped = 0;
  uint64_t resident = 0;
  uint64_t of_files = 0;
  std::istringstream(ReadWholeFile("/proc/self/statm", 256).value_or("")) >> mapped >> resident >>
      of_files;
  return (resident - of_files) * getpagesize();
}

MemoryBudget::MemoryBudget(uint64_t limit_bytes, std::function<uint64_t()> used_bytes)
    : limit_bytes_(limit_bytes > 0 ? limit_bytes : UINT64_MAX),
      used_bytes_(std::move(used_bytes)) {}

absl::Status MemoryBudget::Run(absl::string_view name, const Cancellation& cancellation,
                               absl::FunctionRef<absl::Status(const Cancellation&)> work) {
  for (bool alone = false;; alone = true) {
    Call call{.wants_to_be_alone = alone};
    RETURN_IF_ERROR(Admit(call, cancellation));
    absl::Status status;
    try {
      const absl::Cleanup leave = [&] { Leave(call); };
      status = work(Cancellation([&] {
        StopCallsIfShort();
        return call.stopped || cancellation.requested();
      }));
    } catch (const std::bad_alloc&) {
      return RefuseCall(name, "the system has no more memory for the daemon");
    }
    if (!call.stopped || !absl::IsCancelled(status)) return status;
    if (call.had_company) continue;
    return RefuseCall(name,
                      absl::StrCat("it needs more memory than the daemon's --memory-limit of ",
                                   FormatBytes(limit_bytes_), " leaves"));
  }
}

absl::Status MemoryBudget::Admit(Call& call, const Cancellation& cancellation) {
  const absl::MutexLock lock(&mu_);
  waiting_.push_back(&call);
  const absl::Cleanup next = [&]() ABSL_NO_THREAD_SAFETY_ANALYSIS {
    std::erase(waiting_, &call);
    changed_.SignalAll();
  };
  while (waiting_.front() != &call || !MayStart(call)) {
    changed_.WaitUntil(&mu_, SteadyNow() + kBetweenFurtherCalls / 4);
    mu_.Unlock();  // To ask may take a while.
    absl::Status status = cancellation.Check();
    mu_.Lock();
    if (!status.ok()) return status;
  }
  if (running_.empty()) resting_bytes_ = used_bytes_();
  running_.push_back(&call);
  for (Call* other : running_) other->had_company |= running_.size() > 1;
  last_start_ = SteadyNow();
  return absl::OkStatus();
}

bool MemoryBudget::MayStart(const Call& call) const {
  if (running_.empty()) return true;
  if (call.wants_to_be_alone || running_.front()->wants_to_be_alone) return false;
  if (running_.size() >= kCallsStartedAtOnce && SteadyNow() < last_start_ + kBetweenFurtherCalls) {
    return false;
  }
  return used_bytes_() < std::midpoint(resting_bytes_, limit_bytes_);
}

void MemoryBudget::StopCallsIfShort() {
  const int64_t now_ns = absl::ToInt64Nanoseconds(SteadyNow());
  int64_t due_ns = next_look_ns_.load(std::memory_order_relaxed);
  if (now_ns < due_ns || !next_look_ns_.compare_exchange_strong(due_ns, now_ns + kBetweenLooksNs)) {
    return;
  }
  const uint64_t used = used_bytes_();
  const absl::MutexLock lock(&mu_);
  // A daemon whose files alone fill its memory must still answer small questions.
  if (used <= limit_bytes_ || used <= resting_bytes_ + limit_bytes_ / 8) return;
  for (Call* call : running_) {
    if (call != running_.front() || running_.size() == 1) call->stopped = true;
  }
}

void MemoryBudget::Leave(Call& call) {
  absl::ReleasableMutexLock before(&mu_);
  const uint64_t resting = resting_bytes_;
  before.Release();
  // malloc would keep what was freed, once for each thread that has answered a call.
  if (used_bytes_() > resting + kWorthReturningBytes) malloc_trim(0);
  const absl::MutexLock lock(&mu_);
  std::erase(running_, &call);
  changed_.SignalAll();
}

}  // namespace tracectl
