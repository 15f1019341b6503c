#pragma once

#include <cstdint>
#include <memory>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "daemon/store/segment/detail_block.h"
#include "daemon/store/segment/segment.h"

namespace tracectl {

// Reads events' details, keeping the blocks that it inflated lately. Fast for events in time order,
// which move through a few places of each file at once. The segments must outlive it. Not
// thread-safe.
class DetailReader {
 public:
  // The text lasts until the next call. Empty if the event has none, or they are damaged.
  Details Read(const Segment& segment, uint64_t ordinal);

 private:
  using Blocks = absl::flat_hash_map<const DetailEntry*, std::unique_ptr<InflatedDetails>>;

  const InflatedDetails* Block(const Segment& segment, const DetailEntry& entry);

  // When `recent_` is full it becomes `older_`, from which a block that is used again moves back.
  Blocks recent_;
  Blocks older_;
  size_t recent_bytes_ = 0;
  absl::flat_hash_set<const Segment*> segments_;

  const Segment* last_segment_ = nullptr;
  const DetailEntry* last_entry_ = nullptr;
  const InflatedDetails* last_block_ = nullptr;
};

}  // namespace tracectl
