#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "daemon/query/filter/timeline_extent.h"
#include "tracectl/v1/sources.pb.h"

namespace tracectl {

// What one node last said of its sources. Immutable.
struct NodeListing {
  struct Item {
    uint64_t id = 0;
    std::shared_ptr<const v1::Source> source;
  };

  // Applies the node's answer to a request for the changes since `known`, which may be null.
  // Returns null if some sources have gone, and then the node has to be asked for all.
  static std::shared_ptr<const NodeListing> Update(const std::shared_ptr<const NodeListing>& known,
                                                   v1::ListSourcesResponse changes);

  v1::ListingVersion version;
  std::vector<Item> items;  // By id.
  TimelineExtent extent;
  // A hash of all that a Shares depends on. It stays while the node's logs only grow.
  size_t shape = 0;
};

}  // namespace tracectl
