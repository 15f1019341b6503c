#include "daemon/store/periodic_thread.h"

#include <condition_variable>
#include <mutex>
#include <stop_token>
#include <utility>

namespace tracectl {

std::jthread RunPeriodically(absl::Duration interval,
                             std::function<void(const Cancellation&)> work) {
  return std::jthread([interval, work = std::move(work)](const std::stop_token& stop) {
    const auto stopped = [&] { return stop.stop_requested(); };
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any rest;
    while (!rest.wait_for(lock, stop, absl::ToChronoNanoseconds(interval), stopped)) {
      work(Cancellation(stopped));
    }
  });
}

}  // namespace tracectl
