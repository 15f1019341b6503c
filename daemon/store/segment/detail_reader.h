#pragma once

#include <cstdint>
#include <memory>
#include <mutex>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "daemon/store/segment/detail_block.h"
#include "daemon/store/segment/segment.h"

namespace tracectl {

// Keeps the blocks of details that were inflated lately. Not thread-safe.
class RecentDetails {
 public:
  using Block = std::shared_ptr<const InflatedDetails>;

  // Null if it is not kept.
  Block Find(const DetailEntry& entry);
  // It keeps up to twice `room_bytes`.
  void Keep(const DetailEntry& entry, Block block, size_t room_bytes);

 private:
  // When `recent_` is full it becomes `older_`, from which a block that is used again moves back.
  absl::flat_hash_map<const DetailEntry*, Block> recent_;
  absl::flat_hash_map<const DetailEntry*, Block> older_;
  size_t recent_bytes_ = 0;
};

// The lines of all ranks of one log lie in the same blocks. Readers that each read one rank share
// them through this, so that a block is not inflated once for every rank. The segments must outlive
// it. Thread-safe.
class SharedDetails {
 public:
  // While it lives, this thread's DetailReaders use `shared`, unless that is null.
  class Scope {
   public:
    explicit Scope(SharedDetails* shared);
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();

   private:
    SharedDetails* const outer_;
  };

  RecentDetails::Block Inflate(const Segment& segment, const DetailEntry& entry);

 private:
  std::mutex mu_;
  RecentDetails blocks_;
};

// Reads events' details. Fast for events in time order, which move through a few places of each
// file at once. The segments must outlive it. Not thread-safe.
class DetailReader {
 public:
  // The text lasts until the next call. Empty if the event has none, or they are damaged.
  Details Read(const Segment& segment, uint64_t ordinal);

 private:
  RecentDetails::Block Inflate(const Segment& segment, const DetailEntry& entry);

  RecentDetails blocks_;
  absl::flat_hash_set<const Segment*> segments_;

  const Segment* last_segment_ = nullptr;
  const DetailEntry* last_entry_ = nullptr;
  RecentDetails::Block last_block_;
  uint64_t last_ordinal_ = 0;
  Details last_details_;
};

}  // namespace tracectl
