#include "daemon/cluster/cluster.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "daemon/query/keys.h"
#include "util/status_macros.h"

namespace tracectl {
namespace {

// Entries are a cache, which must not grow with every source that was ever dropped.
constexpr size_t kMaxEntries = 4'000'000;
constexpr size_t kMaxPlans = 8;
constexpr size_t kMaxKeysSent = 64;
constexpr char kSampleReader[] = "samples";

std::vector<size_t> ShapesOf(const Plan& plan) {
  std::vector<size_t> shapes;
  shapes.reserve(plan.listings.size());
  for (const auto& listing : plan.listings) shapes.push_back(listing ? listing->shape : 0);
  return shapes;
}

}  // namespace

std::vector<const v1::Source*> Plan::Sources() const {
  std::vector<const v1::Source*> sources;
  for (size_t node = 0; node < listings.size(); ++node) {
    for (const uint32_t index : shares->owned[node]) {
      sources.push_back(listings[node]->items[index].source.get());
    }
  }
  return sources;
}

std::optional<v1::Filter> Plan::FilterFor(size_t node, const v1::Filter& filter) const {
  const std::vector<uint32_t>& owned = shares->owned[node];
  v1::Filter share = filter;
  // A node that answers for all of its many files need not be told them one by one.
  if (!filter.sources().empty() || owned.size() <= kMaxKeysSent ||
      owned.size() < listings[node]->items.size()) {
    using Keys = absl::flat_hash_set<absl::string_view>;
    const Keys wanted(filter.sources().begin(), filter.sources().end());
    share.clear_sources();
    for (const uint32_t index : owned) {
      const std::string& key = listings[node]->items[index].source->key();
      if (wanted.empty() || wanted.contains(key)) share.add_sources(key);
    }
    if (share.sources().empty()) return std::nullopt;
  }
  *share.mutable_range() = AbsoluteRange(extent.Resolve(filter.range()));
  return share;
}

absl::Status Cluster::Connect(std::shared_ptr<grpc::Channel> self,
                              const std::vector<std::string>& peers,
                              const Credentials& credentials) {
  nodes_.emplace_back("", std::move(self));
  for (const std::string& peer : peers) {
    ASSIGN_OR_RETURN(auto channel, Dial(peer, credentials, kPeerPingTimeoutMs));
    nodes_.emplace_back(peer, std::move(channel));
  }
  return absl::OkStatus();
}

absl::StatusOr<Plan> Cluster::MakePlan(const v1::Filter& filter, const Cancellation& cancellation) {
  const std::vector<std::string> runs(filter.runs().begin(), filter.runs().end());
  Plan plan;
  {
    const absl::MutexLock lock(&mu_);
    if (const auto last = plans_.find(runs); last != plans_.end()) {
      plan = {.listings = last->second.listings, .shares = last->second.shares};
    }
  }
  plan.listings.resize(nodes_.size());
  RETURN_IF_ERROR(AskForListings(filter, cancellation, &plan));
  for (const auto& listing : plan.listings) {
    if (listing) plan.extent.Include(listing->extent.extent(), listing->extent.relative_clock());
  }
  if (!plan.shares || plan.shares->shapes != ShapesOf(plan)) plan.shares = ShareOut(plan);

  const absl::MutexLock lock(&mu_);
  if (plans_.size() >= kMaxPlans && !plans_.contains(runs)) plans_.erase(std::prev(plans_.end()));
  return plans_[runs] = std::move(plan);
}

absl::Status Cluster::AskForListings(const v1::Filter& filter, const Cancellation& cancellation,
                                     Plan* plan) {
  FanOut<v1::ListSourcesResponse> calls(&nodes_, TraceMethod("ListSources"), cancellation);
  const auto ask = [&](size_t node) {
    v1::ListSourcesRequest request;
    *request.mutable_filter()->mutable_runs() = filter.runs();
    if (const auto& known = plan->listings[node]) *request.mutable_changed_since() = known->version;
    calls.Start(node, request, kListingPatience);
  };
  // Returns whether the node has to be asked for all.
  const auto hear = [&](size_t node) -> absl::StatusOr<bool> {
    const auto known = std::exchange(plan->listings[node], nullptr);
    bool answered = false;
    while (const auto changes = calls.Next(node)) {
      answered = true;
      plan->listings[node] = NodeListing::Update(known, std::move(*changes));
    }
    RETURN_IF_ERROR(calls.Outcome(node, &plan->gaps));
    return answered && !plan->listings[node];
  };
  for (size_t node = 0; node < nodes_.size(); ++node) ask(node);
  std::vector<size_t> again;
  for (size_t node = 0; node < nodes_.size(); ++node) {
    ASSIGN_OR_RETURN(const bool has_lost_sources, hear(node));
    if (has_lost_sources) ask(again.emplace_back(node));
  }
  for (const size_t node : again) RETURN_IF_ERROR(hear(node).status());
  return absl::OkStatus();
}

std::shared_ptr<const Shares> Cluster::ShareOut(const Plan& plan) {
  auto shares = std::make_shared<Shares>();
  shares->owned.resize(nodes_.size());
  shares->shapes = ShapesOf(plan);
  absl::flat_hash_map<uint64_t, Entry> entries;
  absl::flat_hash_map<absl::string_view, size_t> owners;                   // By shared key.
  std::map<absl::string_view, absl::flat_hash_set<int32_t>> logged_ranks;  // By run.
  for (size_t node = 0; node < nodes_.size(); ++node) {
    for (uint32_t i = 0; plan.listings[node] && i < plan.listings[node]->items.size(); ++i) {
      const auto& [id, source] = plan.listings[node]->items[i];
      const std::string& shared = source->shared_key();
      // A daemon that is listed twice, or lists itself, shows the same keys again.
      if (!entries.try_emplace(id, Entry{node, shared}).second) continue;
      if (!shared.empty() && owners.try_emplace(shared, node).first->second != node) continue;
      shares->owned[node].push_back(i);
      auto& ranks = logged_ranks[source->run()];
      if (source->format() == v1::Source::FORMAT_LOG && source->slices() > 0 &&
          source->reader() != kSampleReader) {
        ranks.insert(source->ranks().begin(), source->ranks().end());
      }
    }
  }
  for (const auto& [run, ranks] : logged_ranks) shares->runs.emplace(run, ranks.size());
  const absl::MutexLock lock(&mu_);
  if (entries_.size() > kMaxEntries) {
    entries_.clear();
    plans_.clear();
  }
  for (auto& [id, entry] : entries) entries_.insert_or_assign(id, std::move(entry));
  return shares;
}

std::optional<Cluster::Entry> Cluster::Find(absl::string_view key) const {
  const absl::MutexLock lock(&mu_);
  const auto entry = entries_.find(SourceOfKey(key).value_or(0));
  return entry == entries_.end() ? std::nullopt : std::optional(entry->second);
}

}  // namespace tracectl
