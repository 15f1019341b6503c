#pragma once

#include <functional>
#include <future>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "absl/time/time.h"

namespace tracectl {

// Makes reads that may never return. A job's files may lie on the very mount that it hangs on, and
// much of /proc waits for a lock that a stuck process holds. Not thread-safe.
class HangGuard {
 public:
  explicit HangGuard(absl::Duration patience = absl::Seconds(2)) : patience_(patience) {}

  // Runs `read` on a thread of its own, so it must own all that it uses. Unset if it takes too
  // long, and at once for as long as an earlier read of `subject` has not returned.
  template <typename Function, typename Result = std::invoke_result_t<Function>>
  std::optional<Result> Read(const std::string& subject, Function read) {
    const auto result = std::make_shared<Result>();
    if (!Finishes(subject, [result, read = std::move(read)] { *result = read(); })) return {};
    return std::move(*result);
  }

  // The subjects whose reads have not returned.
  std::vector<std::string> Hanging();

 private:
  bool Finishes(const std::string& subject, std::function<void()> read);

  const absl::Duration patience_;
  std::map<std::string, std::future<void>> overdue_;
};

}  // namespace tracectl
