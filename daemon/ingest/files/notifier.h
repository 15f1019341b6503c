#pragma once

#include <functional>
#include <memory>
#include <thread>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/string_view.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/time.h"
#include "util/system/file.h"

namespace tracectl {

class DirectoryListener {
 public:
  virtual ~DirectoryListener() = default;

  // Both must return quickly.
  virtual void OnWrite(absl::string_view name) = 0;
  // Anything else: an entry came, went or changed its mode, or events were lost.
  virtual void OnChange() = 0;
};

// Tells of changes in directories, through inotify. It only ever wakes early what polling would
// find anyway, so nothing here is an error. Thread-safe.
class Notifier {
 public:
  static constexpr int kNone = -1;

  // It gathers events for as long as `rest` says, before it tells of any more.
  explicit Notifier(std::function<absl::Duration()> rest) : rest_(std::move(rest)) {}
  ~Notifier() { Stop(); }

  // Listens to the open directory `fd`. `previous` is what the last call for this listener
  // returned, and is unsubscribed if it was another directory. kNone if inotify is unavailable.
  int Subscribe(int fd, const std::shared_ptr<DirectoryListener>& listener, int previous);
  void Unsubscribe(int subscription, const DirectoryListener* listener);
  // Returns once no listener is being called, and calls none again.
  void Stop();

 private:
  using Listeners = absl::flat_hash_map<const DirectoryListener*, std::weak_ptr<DirectoryListener>>;

  void Listen();
  void Dispatch(absl::string_view events);
  // Of one subscription, or with kNone of all.
  std::vector<std::shared_ptr<DirectoryListener>> ListenersOf(int subscription);

  const std::function<absl::Duration()> rest_;
  absl::Mutex mu_;
  absl::flat_hash_map<int, Listeners> listeners_ ABSL_GUARDED_BY(mu_);
  // Made by the first subscription, because closing an inotify descriptor takes milliseconds.
  UniqueFd inotify_;
  UniqueFd stop_;
  std::thread thread_;
};

}  // namespace tracectl
