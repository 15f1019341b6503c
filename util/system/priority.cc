#include "util/system/priority.h"

#include <sys/resource.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <thread>

#include "util/parallel.h"

namespace tracectl {
namespace {

using SteadyClock = std::chrono::steady_clock;

constexpr int kBackgroundNiceness = 10;
constexpr std::chrono::milliseconds kLongestPause(4);
constexpr std::chrono::microseconds kLookEvery(500);
// Its answer has yet to be sent and read.
constexpr std::chrono::milliseconds kUrgentAfterwards(1);
constexpr std::chrono::milliseconds kMoreExpectedFor(100);

std::atomic<int> urgent_jobs = 0;
std::atomic<SteadyClock::time_point> urgent_until;

}  // namespace

void BecomeBackgroundThread() {
  setpriority(PRIO_PROCESS, gettid(), getpriority(PRIO_PROCESS, gettid()) + kBackgroundNiceness);
  UseBackgroundHelpers();
}

UrgentWork::UrgentWork() { ++urgent_jobs; }

UrgentWork::~UrgentWork() {
  urgent_until = SteadyClock::now() + kUrgentAfterwards;
  --urgent_jobs;
}

void GiveWayToUrgentWork() {
  // After a pause, a thread works for as long again, so that it cannot be starved.
  thread_local SteadyClock::time_point works_until;
  const SteadyClock::time_point began = SteadyClock::now();
  // The thread that takes the next call cannot say that it is urgent before it gets a core.
  if (began < urgent_until.load() + kMoreExpectedFor) std::this_thread::yield();
  if (began < works_until) return;
  SteadyClock::time_point now = began;
  while ((urgent_jobs > 0 || now < urgent_until.load()) && now - began < kLongestPause) {
    std::this_thread::sleep_for(kLookEvery);
    now = SteadyClock::now();
  }
  works_until = now + (now - began);
}

}  // namespace tracectl
