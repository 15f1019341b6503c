#include "daemon/cluster/live_streams.h"

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/clock.h"
#include "daemon/cluster/batch_merger.h"
#include "daemon/cluster/fan_out.h"
#include "daemon/cluster/follower_memory.h"
#include "daemon/query/events/change_tracker.h"
#include "util/status_macros.h"
#include "util/system/steady_clock.h"

namespace tracectl {
namespace {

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

v1::Change MergeChanges(const std::vector<v1::Change>& latest) {
  v1::Change merged;
  TimelineExtent extent;
  for (const v1::Change& change : latest) {
    extent.Include(change);
    merged.set_live(merged.live() || change.live());
    merged.mutable_gaps()->MergeFrom(change.gaps());
    if (change.has_loading()) AddProgress(change.loading(), merged.mutable_loading());
  }
  extent.WriteTo(&merged);
  merged.set_now_ns(absl::GetCurrentTimeNanos());
  return merged;
}

}  // namespace

absl::Status WaitForNodes(Nodes* nodes, const v1::WaitRequest& request,
                          const Cancellation& cancellation, ReplyStream<v1::Progress> reply) {
  constexpr absl::Duration kReportInterval = absl::Milliseconds(100);
  FanOut<v1::Progress> calls(nodes, TraceMethod("Wait"), cancellation);
  for (size_t node = 0; node < nodes->size(); ++node) calls.Start(node, request);
  std::vector<v1::Progress> latest(nodes->size());
  v1::Progress last;
  SteadyTime next_report = SteadyNow();
  for (size_t running = nodes->size(); running > 0;) {
    const std::optional<size_t> node = calls.AwaitAny(kNever);
    RETURN_IF_ERROR(cancellation.Check());
    if (const auto progress = calls.Next(*node)) {
      last.mutable_obstacles()->MergeFrom(progress->obstacles());
      latest[*node] = std::move(*progress);
    } else {
      RETURN_IF_ERROR(calls.Outcome(*node, last.mutable_gaps()));
      latest[*node].set_bytes_read(latest[*node].bytes_total());
      latest[*node].clear_path();
      --running;
      continue;
    }
    if (SteadyNow() < next_report) continue;
    next_report = SteadyNow() + kReportInterval;
    v1::Progress sum;
    for (const v1::Progress& part : latest) AddProgress(part, &sum);
    RETURN_IF_ERROR(reply(sum));
  }
  return last.ByteSizeLong() == 0 ? absl::OkStatus() : reply(last);
}

absl::Status SubscribeToNodes(Nodes* nodes, const v1::SubscribeRequest& request,
                              const Cancellation& cancellation, ReplyStream<v1::Change> reply) {
  StandingCall<v1::Change> call(nodes, "Subscribe", request, cancellation);
  std::vector<v1::Change> latest(nodes->size());
  bool structure = false;
  size_t merged_news = 0;
  while (true) {
    ASSIGN_OR_RETURN(auto news, call.Next());
    v1::Change& change = latest[news.node] = news.message ? std::move(*news.message) : v1::Change();
    change.mutable_gaps()->MergeFrom(news.gaps);
    structure |= change.structure() || news.message == nullptr;
    // Many nodes that change at once make one message.
    if (++merged_news < nodes->size() && call.calls().AwaitAny(SteadyNow())) continue;
    merged_news = 0;
    v1::Change merged = MergeChanges(latest);
    merged.set_structure(std::exchange(structure, false));
    RETURN_IF_ERROR(reply(merged));
  }
}

absl::Status FollowNodes(Cluster* cluster, const v1::QueryRequest& request,
                         const Cancellation& cancellation, ReplyStream<v1::EventBatch> reply) {
  ASSIGN_OR_RETURN(const Plan plan, cluster->MakePlan(request.filter(), cancellation));
  v1::QueryRequest forwarded = request;
  forwarded.clear_limit();
  *forwarded.mutable_filter()->mutable_range() =
      AbsoluteRange(plan.extent.Resolve(request.filter().range()));
  FollowerMemory memory(cluster, plan, request.filter(), cancellation);

  StandingCall<v1::EventBatch> call(cluster->nodes(), "Query", forwarded, cancellation);
  BatchMerger merger(request, std::bind_front(&FollowerMemory::IsNews, &memory), reply);
  RETURN_IF_ERROR(merger.MergeInOrder(call.calls(), cluster->nodes()->size()));
  RETURN_IF_ERROR(merger.Flush());
  v1::EventBatch caught_up;
  caught_up.set_caught_up(true);
  RETURN_IF_ERROR(reply(caught_up));
  while (!merger.reached_limit()) {
    for (const size_t heir : memory.FailOver(call.Lost())) call.Restart(heir);
    ASSIGN_OR_RETURN(auto news, call.Next());
    merger.gaps()->MergeFrom(news.gaps);
    if (news.message) {
      for (const v1::FollowMark& mark : news.message->marks()) memory.Settle(news.node, mark);
      RETURN_IF_ERROR(merger.Forward(news.node, std::move(news.message)));
    }
    RETURN_IF_ERROR(merger.Flush());
  }
  return absl::OkStatus();
}

}  // namespace tracectl
