#pragma once

#include <cstddef>
#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/time.h"
#include "google/protobuf/message.h"
#include "grpcpp/channel.h"
#include "grpcpp/completion_queue.h"
#include "tracectl/v1/common.pb.h"
#include "util/cancellation.h"
#include "util/system/steady_clock.h"

namespace tracectl {

inline constexpr absl::Duration kRetryInterval = absl::Seconds(1);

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
  absl::Status fault() const {
    const absl::MutexLock lock(&mu_);
    return fault_;
  }

  void SetFault(absl::Status fault) {
    const absl::MutexLock lock(&mu_);
    if (fault_.ok()) next_retry_ = SteadyNow() + kRetryInterval;
    fault_ = std::move(fault);
  }

  // Whether it is time to see if a node with a fault is back. True for one caller a second.
  bool TakeRetry() {
    const absl::MutexLock lock(&mu_);
    const SteadyTime now = SteadyNow();
    if (now < next_retry_) return false;
    next_retry_ = now + kRetryInterval;
    return true;
  }

 private:
  const std::string name_;
  const std::shared_ptr<grpc::Channel> channel_;
  mutable absl::Mutex mu_;
  absl::Status fault_ ABSL_GUARDED_BY(mu_);
  SteadyTime next_retry_ ABSL_GUARDED_BY(mu_);
};

using Nodes = std::deque<Node>;
using Gaps = google::protobuf::RepeatedPtrField<v1::Gap>;

// How long a node may take to say what it has, and then to send each part of an answer.
inline constexpr absl::Duration kListingPatience = absl::Seconds(5);
inline constexpr absl::Duration kAnswerPatience = absl::Seconds(60);

// One call, made on many nodes at once by the calling thread alone. Each node's messages are read
// one ahead, so a slow reader slows the nodes and uses no more memory. Nodes are known by index.
class UntypedFanOut {
 public:
  using Message = google::protobuf::Message;

  // `method` is "/package.Service/Method", unary or streaming its replies. The rest is borrowed.
  UntypedFanOut(Nodes* nodes, std::string method, const Message& reply_prototype,
                const Cancellation& cancellation);
  // Cancels the calls that still run.
  ~UntypedFanOut();

  // The node must not be running(). One that has a fault and is not due for a retry ends at once.
  void Start(size_t node, const Message& request, absl::Duration patience = kAnswerPatience);

  // Ends the call of a running node, unless cancellation comes first. Drops its messages.
  void Stop(size_t node);

  // Whether the node has been started, and has messages or an end that Next() has not returned.
  bool running(size_t node) const;

  // Waits until a running node has a message or has ended. Returns nothing at the deadline or on
  // cancellation. It waits for as long as the nodes live, whatever their patience.
  std::optional<size_t> AwaitAny(SteadyTime deadline);

  // Of a node that has ended. A fault of the node is added to `gaps`; a fault of the request, or a
  // cancellation, is returned.
  absl::Status Outcome(size_t node, Gaps* gaps) const;

 protected:
  std::unique_ptr<Message> NextMessage(size_t node);

 private:
  struct Call;

  bool Poll(SteadyTime deadline);
  void Read(Call& call);
  static void GiveUp(Call& call);
  void End(Call& call, absl::Status status);
  void MarkReady(Call& call);

  Nodes& nodes_;
  const std::string method_;
  const Message& prototype_;
  const Cancellation& cancellation_;
  grpc::CompletionQueue queue_;
  std::vector<std::unique_ptr<Call>> calls_;  // By node; null if never started.
  std::deque<size_t> ready_;                  // May name nodes that are no longer ready.
  std::vector<bool> is_listed_;               // By node: whether it is in `ready_`.
};

template <typename Reply>
class FanOut : public UntypedFanOut {
 public:
  FanOut(Nodes* nodes, std::string method, const Cancellation& cancellation)
      : UntypedFanOut(nodes, std::move(method), Reply::default_instance(), cancellation) {}

  // Waits for the node's next message. Null once it has ended or run out of patience, or on
  // cancellation.
  std::unique_ptr<Reply> Next(size_t node) {
    return std::unique_ptr<Reply>(static_cast<Reply*>(NextMessage(node).release()));
  }
};

// The name of a method of TraceService, for a FanOut.
std::string TraceMethod(absl::string_view name);

}  // namespace tracectl
