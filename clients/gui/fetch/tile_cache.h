#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "clients/gui/state/strip.h"
#include "clients/gui/state/time_span.h"

namespace tracectl::gui {

// Time is fetched in tiles of 1,024 buckets, each bucket 2^level ns long, like the tiles of a map.
//
//   level 11  |               0               |               1               |
//   level 10  |       0       |       1       |       2       |       3       |
//
// A tile's content does not depend on the view, so panning only ever adds tiles.
struct Tile {
  static constexpr int kBucketBits = 10;
  static constexpr int kMaxLevel = 61 - kBucketBits;

  // The level whose buckets are one to two pixels wide.
  static int LevelFor(const TimeSpan& view, int width_px);
  static Tile At(int64_t time_ns, int level) { return {level, time_ns >> (level + kBucketBits)}; }
  // Two tiles that hold `span`: a question about those seldom changes with a pan or a growing run.
  static TimeSpan PairAround(const TimeSpan& span);

  TimeSpan span() const {
    return {index << (level + kBucketBits), (index + 1) << (level + kBucketBits)};
  }

  auto operator<=>(const Tile&) const = default;

  int level = 0;
  int64_t index = 0;
};

struct LaneId {
  uint64_t track_id = 0;
  uint32_t lane = 0;

  auto operator<=>(const LaneId&) const = default;
};

// The strips that have been fetched, each for one lane and one tile, within a budget of memory.
class TileCache {
 public:
  struct Entry {
    Strip strip;
    // Of the data when it was asked for.
    uint64_t version = 0;
    size_t bytes = 0;
    uint64_t last_frame = 0;
  };

  explicit TileCache(size_t budget_bytes) : budget_bytes_(budget_bytes) {}

  // `shared_bytes` is the strip's share of the memory that its names take.
  void Put(LaneId lane, Tile tile, Strip strip, size_t shared_bytes, uint64_t version);

  // Returns null if it is not cached. Counts as a use.
  const Entry* Find(LaneId lane, Tile tile);

  // The items of `lane` in `span`, and the one before them, at `level`. Where a tile is missing,
  // the nearest level that is cached stands in for it. Valid until the next Put or EndFrame.
  std::vector<StripPart> Parts(LaneId lane, const TimeSpan& span, int level);

  // If over the budget, drops the strips that have gone unused the longest, but none of this frame.
  void EndFrame();

  size_t bytes() const { return bytes_; }

 private:
  struct Key {
    template <typename Hash>
    friend Hash AbslHashValue(Hash hash, const Key& key) {
      return Hash::combine(std::move(hash), key.lane.track_id, key.lane.lane, key.tile.level,
                           key.tile.index);
    }
    bool operator==(const Key&) const = default;

    LaneId lane;
    Tile tile;
  };

  const Entry* FindStandIn(LaneId lane, int64_t time_ns, int level, int finest_level);

  size_t budget_bytes_;
  size_t bytes_ = 0;
  uint64_t frame_ = 0;
  // Bit n is set once a tile of level n has been put.
  uint64_t levels_ = 0;
  absl::flat_hash_map<Key, Entry> entries_;
};

}  // namespace tracectl::gui
