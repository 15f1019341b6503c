#include "daemon/ingest/files/notifier.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/inotify.h>
#include <unistd.h>

#include <string>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"

namespace tracectl {
namespace {

// The kernel's limit, as low as 8,192, is shared with all of the user's other programs.
constexpr size_t kMaxSubscriptions = 4096;
constexpr uint32_t kEvents = IN_MODIFY | IN_ATTRIB | IN_CREATE | IN_DELETE | IN_MOVE |
                             IN_MOVE_SELF | IN_DELETE_SELF | IN_EXCL_UNLINK;

}  // namespace

void Notifier::Stop() {
  if (!thread_.joinable()) return;
  eventfd_write(stop_.get(), 1);
  thread_.join();
}

int Notifier::Subscribe(int fd, const std::shared_ptr<DirectoryListener>& listener, int previous) {
  {
    const absl::MutexLock lock(&mu_);
    if (previous == kNone && listeners_.size() >= kMaxSubscriptions) return kNone;
    if (!inotify_.valid() || !stop_.valid()) {
      inotify_ = UniqueFd(inotify_init1(IN_CLOEXEC | IN_NONBLOCK));
      stop_ = UniqueFd(eventfd(0, EFD_CLOEXEC));
      if (!inotify_.valid() || !stop_.valid()) return kNone;
      thread_ = std::thread([this] { Listen(); });
    }
  }
  // Outside the lock, because it may hang with its mount.
  const std::string path = absl::StrCat("/proc/self/fd/", fd);
  const int subscription = inotify_add_watch(inotify_.get(), path.c_str(), kEvents);
  if (subscription == previous) return subscription;
  Unsubscribe(previous, listener.get());
  const absl::MutexLock lock(&mu_);
  if (subscription != kNone) listeners_[subscription][listener.get()] = listener;
  return subscription;
}

void Notifier::Unsubscribe(int subscription, const DirectoryListener* listener) {
  const absl::MutexLock lock(&mu_);
  const auto found = listeners_.find(subscription);
  if (found == listeners_.end()) return;
  found->second.erase(listener);
  if (!found->second.empty()) return;
  listeners_.erase(found);
  inotify_rm_watch(inotify_.get(), subscription);
}

void Notifier::Listen() {
  pollfd fds[] = {{inotify_.get(), POLLIN}, {stop_.get(), POLLIN}};
  alignas(inotify_event) char buffer[64 << 10];
  while (fds[1].revents == 0) {
    poll(fds, 2, -1);
    const ssize_t size = read(inotify_.get(), buffer, sizeof buffer);
    if (size > 0) Dispatch(absl::string_view(buffer, size));
    // Meanwhile the kernel folds a busy writer's events into one.
    if (size < std::ssize(buffer) / 2) absl::SleepFor(rest_());
  }
}

void Notifier::Dispatch(absl::string_view events) {
  while (!events.empty()) {
    const auto* event = reinterpret_cast<const inotify_event*>(events.data());
    events.remove_prefix(sizeof(inotify_event) + event->len);
    for (const auto& listener : ListenersOf(event->wd)) {
      if (event->mask == IN_MODIFY && event->len > 0) {
        listener->OnWrite(event->name);
      } else {
        listener->OnChange();
      }
    }
  }
}

std::vector<std::shared_ptr<DirectoryListener>> Notifier::ListenersOf(int subscription) {
  std::vector<std::shared_ptr<DirectoryListener>> alive;
  const auto collect = [&](const Listeners& listeners) {
    for (const auto& [address, listener] : listeners) {
      if (auto locked = listener.lock()) alive.push_back(std::move(locked));
    }
  };
  const absl::MutexLock lock(&mu_);
  if (subscription == kNone) {  // The kernel's queue overflowed.
    for (const auto& [other, listeners] : listeners_) collect(listeners);
  } else if (const auto found = listeners_.find(subscription); found != listeners_.end()) {
    collect(found->second);
  }
  return alive;
}

}  // namespace tracectl
