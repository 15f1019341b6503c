#include "daemon/outside/hang_guard.h"

#include <chrono>
#include <system_error>
#include <thread>

namespace tracectl {

std::vector<std::string> HangGuard::Hanging() {
  std::erase_if(overdue_, [](const auto& entry) {
    return entry.second.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
  });
  std::vector<std::string> subjects;
  subjects.reserve(overdue_.size());
  for (const auto& [subject, done] : overdue_) subjects.push_back(subject);
  return subjects;
}

bool HangGuard::Finishes(const std::string& subject, std::function<void()> read) {
  constexpr size_t kMaxHangingThreads = 256;
  if (Hanging().size() >= kMaxHangingThreads || overdue_.contains(subject)) return false;
  std::packaged_task<void()> task(std::move(read));
  std::future<void> done = task.get_future();
  try {
    std::thread(std::move(task)).detach();
  } catch (const std::system_error&) {
    return false;  // The job has taken all the threads that its user may have.
  }
  if (done.wait_for(absl::ToChronoNanoseconds(patience_)) == std::future_status::ready) return true;
  overdue_.emplace(subject, std::move(done));
  return false;
}

}  // namespace tracectl
