#pragma once

#include <atomic>
#include <list>
#include <memory>
#include <string>
#include <thread>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "daemon/ingest/ingester.h"
#include "daemon/outside/observed_jobs.h"
#include "daemon/store/store.h"
#include "util/cancellation.h"
#include "util/system/steady_clock.h"

namespace tracectl {

// Samples the running jobs behind the watched logs from outside, on a thread of its own, and stores
// the events that the probe's samples would give. docs/outside.md describes it. With a private
// store it does nothing until it is asked. Thread-safe.
class Observer {
 public:
  // `store` and `ingester` must outlive it. Unless `is_enabled`, it never looks at a process.
  Observer(Store* store, const Ingester* ingester, std::string host, bool is_enabled);
  ~Observer();

  // Returns once the store has the answer to `question`, at once if no such job runs here, and
  // some seconds late at worst. Until then it calls `report` about ten times a second.
  absl::StatusOr<StackCoverage> TakeStacks(StackQuestion question, const Cancellation& cancellation,
                                           absl::FunctionRef<void(const StackCoverage&)> report);

  // What needs attention, each with its remedy.
  std::vector<std::string> problems() const;

  // Closes the sources, unless that takes more than a moment. The destructor would then hang.
  void Stop();

 private:
  struct Asked;

  void Run();
  void RecordUntilStopped();
  void Answer(const std::vector<std::shared_ptr<Asked>>& questions, ObservedJobs& jobs);

  Store* const store_;
  const Ingester* const ingester_;
  const std::string host_;
  const bool is_enabled_;
  std::atomic<bool> is_stopping_ = false;

  mutable absl::Mutex mu_;
  SteadyCondVar wake_;
  SteadyCondVar answered_;
  std::list<std::shared_ptr<Asked>> asked_ ABSL_GUARDED_BY(mu_);
  bool has_new_question_ ABSL_GUARDED_BY(mu_) = false;
  bool has_stopped_ ABSL_GUARDED_BY(mu_) = false;
  std::vector<std::string> problems_ ABSL_GUARDED_BY(mu_);
  std::jthread thread_ ABSL_GUARDED_BY(mu_);
};

}  // namespace tracectl
