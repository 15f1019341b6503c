#include "util/parallel.h"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <deque>
#include <list>
#include <new>
#include <numeric>
#include <span>
#include <thread>
#include <vector>

#include "absl/synchronization/mutex.h"
#include "absl/time/clock.h"

namespace tracectl {
namespace {

std::atomic<int> worker_limit = 0;
thread_local bool in_background = false;

// Slurm confines a job by affinity, which std::thread::hardware_concurrency() may ignore.
int UsableCores() {
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) == 0) return CPU_COUNT(&cores);
  return std::max<int>(1, std::thread::hardware_concurrency());
}

// The helper threads of one priority, which they inherit from the thread that starts them.
class Helpers {
 public:
  static Helpers& OfThisThread() {
    static auto* const sets = new Helpers[2];  // Never destroyed: idle threads outlive main().
    return sets[in_background];
  }

  // Calls `work(0)`, and meanwhile `work(1)` to `work(wanted)` on helpers. One that has not begun
  // by the time that `work(0)` returns is called off, so none is waited for.
  void Share(int wanted, absl::FunctionRef<void(int worker)> work) {
    if (wanted <= 0) return work(0);
    Request request{.work = work, .wanted = wanted};
    {
      const absl::MutexLock lock(&mu_);
      requests_.push_back(&request);
      demand_ += wanted;
      // Twice the cores, so that a job which waits for its client does not hold them all.
      for (; threads_ < std::min(demand_, 2 * WorkerCount()); ++threads_) {
        std::thread(&Helpers::Help, this, in_background).detach();
      }
    }
    for (int i = 0; i < wanted; ++i) requested_.Signal();
    work(0);

    const absl::MutexLock lock(&mu_);
    std::erase(requests_, &request);
    const auto done = [&] { return request.running == 0; };
    mu_.Await(absl::Condition(&done));
    demand_ -= wanted;
  }

 private:
  struct Request {
    absl::FunctionRef<void(int)> work;
    int wanted;
    int begun = 0;
    int running = 0;
  };

  void Help(bool background) {
    constexpr absl::Duration kKeepFor = absl::Seconds(5);
    in_background = background;
    const absl::MutexLock lock(&mu_);
    while (true) {
      if (requests_.empty()) {
        if (requested_.WaitWithDeadline(&mu_, absl::Now() + kKeepFor) && requests_.empty()) break;
        continue;
      }
      Request& request = *requests_.front();
      const int worker = ++request.begun;
      if (request.begun == request.wanted) requests_.pop_front();
      ++request.running;
      mu_.Unlock();
      request.work(worker);
      mu_.Lock();
      --request.running;
    }
    --threads_;
  }

  absl::Mutex mu_;
  absl::CondVar requested_;
  std::deque<Request*> requests_ ABSL_GUARDED_BY(mu_);  // Those that want more helpers.
  int demand_ ABSL_GUARDED_BY(mu_) = 0;                 // What all unfinished requests asked for.
  int threads_ ABSL_GUARDED_BY(mu_) = 0;
};

// Each thread takes whichever step is due, so none sleeps until its turn.
class Pipeline {
 public:
  Pipeline(absl::FunctionRef<absl::StatusOr<PipelineItem>(size_t)> read,
           std::span<const PipelineStage> stages, size_t slots)
      : read_(read), stages_(stages), free_slots_(slots) {
    std::iota(free_slots_.rbegin(), free_slots_.rend(), 0);
  }

  absl::Status Run(int threads) {
    const absl::MutexLock lock(&mu_);
    Read();
    // Most inputs are one item, which is not worth waking a thread for.
    const int helpers = ended_ ? 0 : threads - 1;
    mu_.Unlock();
    Helpers::OfThisThread().Share(helpers, [this](int) { Work(); });
    mu_.Lock();
    return status_;
  }

 private:
  struct Item {
    size_t slot;
    size_t bytes;
    size_t stage = 0;
    bool busy = false;
  };

  void Work() {
    const absl::MutexLock lock(&mu_);
    while (true) {
      mu_.Await(absl::Condition(this, &Pipeline::MayGoOn));
      if (Done()) return;
      Item* const due = Due();
      due != nullptr ? Advance(*due) : Read();
    }
  }

  bool Done() ABSL_SHARED_LOCKS_REQUIRED(mu_) {
    return !status_.ok() || (ended_ && items_.empty());
  }
  bool MayGoOn() ABSL_SHARED_LOCKS_REQUIRED(mu_) {
    const bool may_read = !reading_ && !ended_ && !free_slots_.empty() && bytes_ < kPipelineBytes;
    return Done() || may_read || Due() != nullptr;
  }

  // Of the items that can go on, the oldest at the earliest stage. Null if there is none.
  Item* Due() ABSL_SHARED_LOCKS_REQUIRED(mu_) {
    Item* due = nullptr;
    size_t passed_by_older = stages_.size();
    for (Item& item : items_) {
      const bool its_turn =
          item.stage < passed_by_older || stages_[item.stage].order == PipelineStage::kAnyOrder;
      if (!item.busy && its_turn && (due == nullptr || item.stage < due->stage)) due = &item;
      passed_by_older = std::min(passed_by_older, item.stage);
    }
    return due;
  }

  void Read() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mu_) {
    const size_t slot = free_slots_.back();
    free_slots_.pop_back();
    reading_ = true;
    mu_.Unlock();
    const absl::StatusOr<PipelineItem> item = read_(slot);
    mu_.Lock();
    reading_ = false;
    status_.Update(item.status());
    ended_ = !item.ok() || item->last;
    if (item.ok()) bytes_ += items_.emplace_back(Item{slot, item->bytes}).bytes;
  }

  void Advance(Item& item) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mu_) {
    item.busy = true;
    mu_.Unlock();
    const absl::Status status = stages_[item.stage].run(item.slot);
    mu_.Lock();
    status_.Update(status);
    item.busy = false;
    if (++item.stage < stages_.size()) return;
    bytes_ -= item.bytes;
    free_slots_.push_back(item.slot);
    items_.remove_if([&](const Item& other) { return &other == &item; });
  }

  const absl::FunctionRef<absl::StatusOr<PipelineItem>(size_t)> read_;
  const std::span<const PipelineStage> stages_;

  absl::Mutex mu_;
  std::list<Item> items_ ABSL_GUARDED_BY(mu_);  // Those under way, the oldest first.
  std::vector<size_t> free_slots_ ABSL_GUARDED_BY(mu_);
  size_t bytes_ ABSL_GUARDED_BY(mu_) = 0;
  bool reading_ ABSL_GUARDED_BY(mu_) = false;
  bool ended_ ABSL_GUARDED_BY(mu_) = false;
  absl::Status status_ ABSL_GUARDED_BY(mu_);
};

}  // namespace

int WorkerCount() {
  static const int cores = UsableCores();
  const int limit = worker_limit;
  return limit > 0 ? std::min(limit, cores) : cores;
}

void LimitWorkers(int limit) { worker_limit = limit; }

void UseBackgroundHelpers() { in_background = true; }

void ParallelFor(size_t items, absl::FunctionRef<void(size_t, int)> work) {
  std::atomic<size_t> next = 0;
  const int workers = static_cast<int>(std::min<size_t>(WorkerCount(), items));
  std::atomic<bool> out_of_memory = false;
  Helpers::OfThisThread().Share(workers - 1, [&](int worker) {
    try {
      for (size_t item = next++; item < items; item = next++) work(item, worker);
    } catch (const std::bad_alloc&) {
      out_of_memory = true;
      next = items;
    }
  });
  if (out_of_memory) throw std::bad_alloc();
}

absl::Status RunPipeline(absl::FunctionRef<absl::StatusOr<PipelineItem>(size_t)> read,
                         std::initializer_list<PipelineStage> stages) {
  // Two slots for each thread, and two for the steps that are serial.
  const int threads = std::min<int>(WorkerCount(), kPipelineSlots / 2 - 1);
  return Pipeline(read, stages, 2 * threads + 2).Run(threads);
}

}  // namespace tracectl
