#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "daemon/cluster/fan_out.h"
#include "daemon/cluster/node_listing.h"
#include "daemon/query/filter/timeline_extent.h"
#include "dial/dial.h"
#include "tracectl/v1/sources.pb.h"

namespace tracectl {

// Which node answers for which sources. It is worked out again only when files come or go.
struct Shares {
  // By node: indexes into its listing's items.
  std::vector<std::vector<uint32_t>> owned;
  // Each run, with how many ranks its logs with slices have.
  std::map<std::string, size_t> runs;
  std::vector<size_t> shapes;  // Of the listings that it was made from.
};

// What the nodes hold of some runs.
struct Plan {
  // By node; null for one that did not answer, which is then in `gaps`.
  std::vector<std::shared_ptr<const NodeListing>> listings;
  std::shared_ptr<const Shares> shares;
  Gaps gaps;
  TimelineExtent extent;

  // Each file once, in no order.
  std::vector<const v1::Source*> Sources() const;
  // What to ask `node` so that it answers its share of `filter`: absolute times and its own
  // sources. Nothing if it has no share.
  std::optional<v1::Filter> FilterFor(size_t node, const v1::Filter& filter) const;
};

// This daemon and its peers, and what they hold. Of the nodes that see the same file, the first
// that answers owns it, so its events count once and another node takes over if that one dies.
// Thread-safe.
class Cluster {
 public:
  // `self` leads back to this daemon, so that it is asked like any other node.
  absl::Status Connect(std::shared_ptr<grpc::Channel> self, const std::vector<std::string>& peers,
                       const Credentials& credentials);

  Nodes* nodes() { return &nodes_; }

  // Asks every node what has changed, which takes one round trip. Of `filter`, only the runs apply.
  absl::StatusOr<Plan> MakePlan(const v1::Filter& filter, const Cancellation& cancellation);

  struct Entry {
    size_t node = 0;
    std::string shared_key;
  };
  // What the last plans said of the source of any key or id. Asks no node.
  std::optional<Entry> Find(absl::string_view key) const;

 private:
  absl::Status AskForListings(const v1::Filter& filter, const Cancellation& cancellation,
                              Plan* plan);
  std::shared_ptr<const Shares> ShareOut(const Plan& plan);

  Nodes nodes_;
  mutable absl::Mutex mu_;
  absl::flat_hash_map<uint64_t, Entry> entries_ ABSL_GUARDED_BY(mu_);
  // The last for each list of patterns of runs.
  std::map<std::vector<std::string>, Plan> plans_ ABSL_GUARDED_BY(mu_);
};

}  // namespace tracectl
