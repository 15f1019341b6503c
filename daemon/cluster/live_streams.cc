#include "daemon/cluster/live_streams.h"

#include <functional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/time/clock.h"
#include "daemon/cluster/batch_merger.h"
#include "daemon/cluster/standing_call.h"
#include "daemon/query/keys.h"
#include "util/status_macros.h"

namespace tracectl {
namespace {

// Decides which of the events that nodes send to a follower are news.
class FollowerMemory {
 public:
  FollowerMemory(SourceDirectory* directory, const v1::Filter& filter,
                 const Cancellation& cancellation)
      : directory_(directory), filter_(filter), cancellation_(cancellation) {}

  // Lets the plan's owners keep their files.
  void Claim(const Plan& plan) {
    for (const v1::Source& source : plan.listing.sources()) {
      const auto entry = directory_->Find(source.key());
      if (entry && !entry->shared_key.empty()) owners_.emplace(entry->shared_key, entry->node);
    }
  }

  bool IsNews(size_t node, const v1::EventBatch& batch, int index) {
    const EventId id = ParseEventId(batch.ids(index)).value_or(EventId{});
    const auto [owned, is_new] = owned_.try_emplace({node, id.source});
    if (is_new) owned->second = Owns(node, batch.ids(index));
    if (!owned->second) return false;
    // A node that rejoins sends everything again. Ordinals are dense, so one bit each remembers
    // them.
    const bool open = batch.durs_ns(index) == kOpenDuration;
    uint64_t& sent = sent_[{id.source, id.generation, id.key.track, open, id.key.ordinal / 64}];
    const uint64_t bit = uint64_t{1} << id.key.ordinal % 64;
    return (std::exchange(sent, sent | bit) & bit) == 0;
  }

 private:
  // A shared file stays with its first node, because another would give its events other ids.
  bool Owns(size_t node, const std::string& key) {
    if (!directory_->Find(key)) directory_->MakePlan(filter_, cancellation_).IgnoreError();
    const auto entry = directory_->Find(key);
    if (!entry || entry->shared_key.empty()) return true;
    return owners_.try_emplace(entry->shared_key, node).first->second == node;
  }

  SourceDirectory* const directory_;
  const v1::Filter& filter_;
  const Cancellation& cancellation_;
  absl::flat_hash_map<std::string, size_t> owners_;
  absl::flat_hash_map<std::pair<size_t, uint64_t>, bool> owned_;
  absl::flat_hash_map<std::tuple<uint64_t, uint32_t, uint32_t, bool, uint64_t>, uint64_t> sent_;
};

void AddProgress(const v1::Progress& part, v1::Progress* sum) {
  sum->set_bytes_read(sum->bytes_read() + part.bytes_read());
  sum->set_bytes_total(sum->bytes_total() + part.bytes_total());
  if (!part.path().empty()) sum->set_path(part.path());
}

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

absl::Status WaitForNodes(Nodes* nodes, const Cancellation& cancellation,
                          ReplyStream<v1::Progress> reply) {
  constexpr absl::Duration kReportInterval = absl::Milliseconds(100);
  FanOut<v1::Progress> calls(nodes, TraceMethod("Wait"), cancellation);
  for (size_t node = 0; node < nodes->size(); ++node) calls.Start(node, v1::WaitRequest());
  std::vector<v1::Progress> latest(nodes->size());
  v1::Progress last;
  absl::Time next_report = absl::Now();
  for (size_t running = nodes->size(); running > 0;) {
    const std::optional<size_t> node = calls.AwaitAny(absl::InfiniteFuture());
    RETURN_IF_ERROR(cancellation.Check());
    if (const auto progress = calls.Next(*node)) {
      latest[*node] = std::move(*progress);
    } else {
      RETURN_IF_ERROR(calls.Outcome(*node, last.mutable_gaps()));
      latest[*node].set_bytes_read(latest[*node].bytes_total());
      latest[*node].clear_path();
      --running;
      continue;
    }
    if (absl::Now() < next_report) continue;
    next_report = absl::Now() + kReportInterval;
    v1::Progress sum;
    for (const v1::Progress& part : latest) AddProgress(part, &sum);
    RETURN_IF_ERROR(reply(sum));
  }
  return last.gaps().empty() ? absl::OkStatus() : reply(last);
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
    if (++merged_news < nodes->size() && call.calls().AwaitAny(absl::Now())) continue;
    merged_news = 0;
    v1::Change merged = MergeChanges(latest);
    merged.set_structure(std::exchange(structure, false));
    RETURN_IF_ERROR(reply(merged));
  }
}

absl::Status FollowNodes(Nodes* nodes, SourceDirectory* directory, const v1::QueryRequest& request,
                         const Cancellation& cancellation, ReplyStream<v1::EventBatch> reply) {
  ASSIGN_OR_RETURN(const Plan plan, directory->MakePlan(request.filter(), cancellation));
  v1::QueryRequest forwarded = request;
  forwarded.clear_limit();
  *forwarded.mutable_filter()->mutable_range() =
      AbsoluteRange(plan.extent.Resolve(request.filter().range()));
  FollowerMemory memory(directory, request.filter(), cancellation);
  memory.Claim(plan);

  StandingCall<v1::EventBatch> call(nodes, "Query", forwarded, cancellation);
  BatchMerger merger(request, std::bind_front(&FollowerMemory::IsNews, &memory), reply);
  RETURN_IF_ERROR(merger.MergeInOrder(call.calls(), nodes->size()));
  RETURN_IF_ERROR(merger.Flush());
  v1::EventBatch caught_up;
  caught_up.set_caught_up(true);
  RETURN_IF_ERROR(reply(caught_up));
  while (!merger.reached_limit()) {
    ASSIGN_OR_RETURN(auto news, call.Next());
    merger.gaps()->MergeFrom(news.gaps);
    if (news.message) RETURN_IF_ERROR(merger.Forward(news.node, std::move(news.message)));
    RETURN_IF_ERROR(merger.Flush());
  }
  return absl::OkStatus();
}

}  // namespace tracectl
