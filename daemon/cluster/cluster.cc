#include "daemon/cluster/cluster.h"

#include <utility>

#include "absl/container/flat_hash_set.h"
#include "daemon/query/events/listings.h"
#include "daemon/query/keys.h"
#include "util/status_macros.h"

namespace tracectl {
namespace {

// Entries are a cache, which must not grow with every source that was ever dropped.
constexpr size_t kMaxEntries = 1'000'000;

}  // namespace

std::optional<v1::Filter> Plan::FilterFor(size_t node, const v1::Filter& filter) const {
  using Keys = absl::flat_hash_set<absl::string_view>;
  const Keys wanted(filter.sources().begin(), filter.sources().end());
  v1::Filter share = filter;
  share.clear_sources();
  for (const std::string& key : owned[node]) {
    if (wanted.empty() || wanted.contains(key)) share.add_sources(key);
  }
  if (share.sources().empty()) return std::nullopt;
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
  v1::ListSourcesRequest request;
  *request.mutable_filter()->mutable_runs() = filter.runs();
  FanOut<v1::ListSourcesResponse> calls(&nodes_, TraceMethod("ListSources"), cancellation);
  for (size_t node = 0; node < nodes_.size(); ++node) calls.Start(node, request, kListingPatience);

  Plan plan;
  plan.owned.resize(nodes_.size());
  absl::flat_hash_map<uint64_t, Entry> entries;
  absl::flat_hash_map<std::string, size_t> owners;  // By shared key.
  for (size_t node = 0; node < nodes_.size(); ++node) {
    while (const auto listing = calls.Next(node)) {
      for (v1::Source& source : *listing->mutable_sources()) {
        // A daemon that is listed twice, or lists itself, shows the same keys again.
        const uint64_t id = SourceOfKey(source.key()).value_or(0);
        if (!entries.try_emplace(id, Entry{node, source.shared_key()}).second) continue;
        const std::string& shared = source.shared_key();
        if (!shared.empty() && owners.try_emplace(shared, node).first->second != node) continue;
        plan.owned[node].push_back(source.key());
        *plan.listing.add_sources() = std::move(source);
      }
    }
    RETURN_IF_ERROR(calls.Outcome(node, plan.listing.mutable_gaps()));
  }
  plan.extent.Include(RunsOf(plan.listing));

  const absl::MutexLock lock(&mu_);
  if (entries_.size() > kMaxEntries) entries_.clear();
  for (auto& [id, entry] : entries) entries_.insert_or_assign(id, std::move(entry));
  return plan;
}

std::optional<Cluster::Entry> Cluster::Find(absl::string_view key) const {
  const absl::MutexLock lock(&mu_);
  const auto entry = entries_.find(SourceOfKey(key).value_or(0));
  return entry == entries_.end() ? std::nullopt : std::optional(entry->second);
}

}  // namespace tracectl
