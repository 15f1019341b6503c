#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/container/node_hash_map.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/time.h"
#include "clients/gui/fetch/frame_clock.h"

namespace tracectl {
class Connection;
}

namespace tracectl::gui {

// Declared in call_scope.h, so that only the files that call the daemon read gRPC's headers.
class CallScope;

// Runs `task` on the UI thread, unless the work of `scope` has been cancelled by then.
void PostToUi(CallScope& scope, std::function<void()> task);

// Work that is running off the UI thread. Dropping or replacing it cancels the work, and nothing
// that it posted runs any more, so callbacks may point at the owner of their Call.
class Call {
 public:
  Call() = default;
  explicit Call(std::shared_ptr<CallScope> scope) : scope_(std::move(scope)) {}
  Call(Call&&) noexcept = default;
  Call& operator=(Call&& other) noexcept;
  ~Call();

  // True until all that it posted has been delivered.
  bool running() const;

 private:
  std::shared_ptr<CallScope> scope_;
};

// Runs blocking calls to the daemon, each on a thread of its own, and hands their results to the UI
// thread. Use it from that thread only. Most code wants Remote instead.
class Calls {
 public:
  // `wake` is called from any thread when there is something to deliver.
  Calls(FrameClock* clock, std::function<void()> wake) : clock_(*clock), wake_(std::move(wake)) {}
  Calls(const Calls&) = delete;
  Calls& operator=(const Calls&) = delete;
  // Cancels all the work, and waits for it.
  ~Calls();

  // For the calls that are started from now on.
  void SetConnection(std::shared_ptr<const Connection> connection);

  // `work` runs on another thread, and so must own all that it uses.
  [[nodiscard]] Call Start(std::function<void(CallScope&)> work);

  // Runs what the work has posted. Call it once a frame.
  void Deliver();

  // What replies have said that they lack, such as a peer that did not answer: for each message,
  // when it was last seen.
  const std::map<std::string, absl::Duration>& gaps() const { return gaps_; }
  void ForgetGapsBefore(absl::Duration time);

  bool idle() const { return threads_.empty(); }
  FrameClock& clock() const { return clock_; }

 private:
  friend class CallScope;

  void Post(std::function<void()> task);

  FrameClock& clock_;
  const std::function<void()> wake_;
  std::shared_ptr<const Connection> connection_;
  std::map<std::string, absl::Duration> gaps_;
  absl::node_hash_map<std::shared_ptr<CallScope>, std::jthread> threads_;
  absl::Mutex mutex_;
  std::vector<std::function<void()>> posted_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace tracectl::gui
