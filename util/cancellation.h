#pragma once

#include <functional>
#include <utility>

#include "absl/status/status.h"

namespace tracectl {

// Tells long work that its result is no longer wanted. Cheap enough to ask once per few thousand
// events, from any thread.
class Cancellation {
 public:
  // Never cancelled.
  Cancellation() = default;
  explicit Cancellation(std::function<bool()> requested) : requested_(std::move(requested)) {}

  bool requested() const { return requested_ && requested_(); }
  absl::Status Check() const {
    return requested() ? absl::CancelledError("cancelled") : absl::OkStatus();
  }

 private:
  std::function<bool()> requested_;
};

}  // namespace tracectl
