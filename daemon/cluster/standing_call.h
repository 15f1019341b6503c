#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "daemon/cluster/fan_out.h"
#include "util/status_macros.h"
#include "util/system/steady_clock.h"

namespace tracectl {

// An endless streaming call on every node, which is made again on a node that fails.
template <typename Reply>
class StandingCall {
 public:
  struct News {
    size_t node = 0;
    // Null if the node has just been lost; `gaps` then says why.
    std::unique_ptr<Reply> message;
    Gaps gaps;
  };

  // All are borrowed.
  StandingCall(Nodes* nodes, absl::string_view method, const google::protobuf::Message& request,
               const Cancellation& cancellation)
      : calls_(nodes, TraceMethod(method), cancellation),
        request_(request),
        cancellation_(cancellation),
        lost_(nodes->size()) {
    StartStopped();
  }

  FanOut<Reply>& calls() { return calls_; }

  // By node: whether it has failed, and sent nothing since.
  std::vector<bool> Lost() const {
    std::vector<bool> lost = lost_;
    for (size_t node = 0; node < lost.size(); ++node)
      lost[node] = lost[node] || !calls_.running(node);
    return lost;
  }

  // Makes the call anew on a node that is running.
  void Restart(size_t node) {
    calls_.Stop(node);
    if (!calls_.running(node)) calls_.Start(node, request_);
  }

  // Waits for a message, or for the loss of a node that was not lost before.
  absl::StatusOr<News> Next() {
    while (true) {
      if (SteadyNow() >= next_start_) StartStopped();
      const std::optional<size_t> node = calls_.AwaitAny(next_start_);
      RETURN_IF_ERROR(cancellation_.Check());
      if (!node) continue;
      News news{*node, calls_.Next(*node)};
      const bool was_lost = lost_[*node];
      lost_[*node] = news.message == nullptr;
      if (news.message == nullptr) RETURN_IF_ERROR(calls_.Outcome(*node, &news.gaps));
      if (news.message != nullptr || !was_lost) return news;
    }
  }

 private:
  void StartStopped() {
    for (size_t node = 0; node < lost_.size(); ++node) {
      if (calls_.running(node)) continue;
      lost_[node] = next_start_ != kLongAgo;
      calls_.Start(node, request_);
    }
    next_start_ = SteadyNow() + kRetryInterval;
  }

  FanOut<Reply> calls_;
  const google::protobuf::Message& request_;
  const Cancellation& cancellation_;
  std::vector<bool> lost_;
  SteadyTime next_start_ = kLongAgo;
};

}  // namespace tracectl
