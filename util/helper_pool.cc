#include "util/helper_pool.h"

#include <thread>

#include "absl/time/clock.h"
#include "absl/time/time.h"

namespace tracectl {

HelperPool*& HelperPool::OfThisThread() {
  static auto* const usual = new HelperPool;
  thread_local HelperPool* pool = usual;
  return pool;
}

void HelperPool::Share(int helpers, absl::FunctionRef<void(int)> work) {
  if (helpers <= 0) return work(0);
  Job job{.work = work, .wanted = helpers};
  {
    const absl::MutexLock lock(&mu_);
    jobs_.push_back(&job);
    for (spare_ -= helpers; spare_ < 0; ++spare_) std::thread([this] { Help(); }).detach();
  }
  for (int i = 0; i < helpers; ++i) work_posted_.Signal();
  work(0);

  const absl::MutexLock lock(&mu_);
  std::erase(jobs_, &job);
  spare_ += job.wanted - job.begun;
  const auto done = [&] { return job.running == 0; };
  mu_.Await(absl::Condition(&done));
}

void HelperPool::Help() {
  constexpr absl::Duration kKeepFor = absl::Seconds(5);
  OfThisThread() = this;
  const absl::MutexLock lock(&mu_);
  while (true) {
    if (jobs_.empty()) {
      if (work_posted_.WaitWithDeadline(&mu_, absl::Now() + kKeepFor) && jobs_.empty()) break;
      continue;
    }
    Job& job = *jobs_.front();
    const int worker = ++job.begun;
    if (job.begun == job.wanted) jobs_.pop_front();
    ++job.running;
    mu_.Unlock();
    job.work(worker);
    mu_.Lock();
    --job.running;
    ++spare_;
  }
  --spare_;
}

}  // namespace tracectl
