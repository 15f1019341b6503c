#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "daemon/model/event.h"

namespace tracectl {

// Sorts the indexes of some slices by NestsBefore(), in linear time unless their starts cluster.
// Keeps its memory between calls.
class NestingOrder {
 public:
  // Lasts until the next call. It is fastest if few rows start before `begin_ns`.
  std::span<const uint32_t> Of(std::span<const Row> rows, int64_t begin_ns);

 private:
  void SortByCoarseStart(std::span<const Row> rows, int64_t begin_ns);

  std::vector<uint64_t> keyed_;  // A coarse start above an index.
  std::vector<uint64_t> scratch_;
  std::vector<uint32_t> order_;
};

}  // namespace tracectl
