#pragma once

#include <memory>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/time.h"
#include "grpcpp/channel.h"
#include "util/system/steady_clock.h"

namespace tracectl {

// One daemon of a cluster. It remembers a failure, so that a dead node costs one long wait and not
// one in every call. Thread-safe.
class Node {
 public:
  // An empty name is this daemon itself.
  Node(std::string name, std::shared_ptr<grpc::Channel> channel)
      : name_(std::move(name)), channel_(std::move(channel)) {}

  const std::string& name() const { return name_; }
  const std::shared_ptr<grpc::Channel>& channel() const { return channel_; }

  // Why its last call failed, or OK.
  absl::Status fault() const;
  void SetFault(absl::Status fault);

  // Whether it is time to see if a node with a fault is back. True for one caller a second.
  bool TakeRetry();

 private:
  const std::string name_;
  const std::shared_ptr<grpc::Channel> channel_;
  mutable absl::Mutex mu_;
  absl::Status fault_ ABSL_GUARDED_BY(mu_);
  SteadyTime next_retry_ ABSL_GUARDED_BY(mu_);
};

inline constexpr absl::Duration kRetryInterval = absl::Seconds(1);

}  // namespace tracectl
