#include "daemon/cluster/node.h"

#include "util/system/steady_clock.h"

namespace tracectl {

absl::Status Node::fault() const {
  const absl::MutexLock lock(&mu_);
  return fault_;
}

void Node::SetFault(absl::Status fault) {
  const absl::MutexLock lock(&mu_);
  if (fault_.ok()) next_retry_ = SteadyNow() + kRetryInterval;
  fault_ = std::move(fault);
}

bool Node::TakeRetry() {
  const absl::MutexLock lock(&mu_);
  const SteadyTime now = SteadyNow();
  if (now < next_retry_) return false;
  next_retry_ = now + kRetryInterval;
  return true;
}

}  // namespace tracectl
