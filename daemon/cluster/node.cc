#include "daemon/cluster/node.h"

#include "absl/time/clock.h"

namespace tracectl {

absl::Status Node::fault() const {
  const absl::MutexLock lock(&mu_);
  return fault_;
}

void Node::SetFault(absl::Status fault) {
  const absl::MutexLock lock(&mu_);
  if (fault_.ok()) next_retry_ = absl::Now() + kRetryInterval;
  fault_ = std::move(fault);
}

bool Node::TakeRetry() {
  const absl::MutexLock lock(&mu_);
  const absl::Time now = absl::Now();
  if (now < next_retry_) return false;
  next_retry_ = now + kRetryInterval;
  return true;
}

}  // namespace tracectl
