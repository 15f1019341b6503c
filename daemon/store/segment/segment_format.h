#pragma once

#include <array>
#include <cstdint>

#include "daemon/index/packed_table.h"
#include "daemon/index/strip.h"
#include "daemon/model/event.h"

// The records of a segment, stored as they are. docs/segment-format.md shows the whole.

namespace tracectl {

inline constexpr std::array<char, 8> kSegmentMagic = {'t', 'r', 'a', 'c', 'e', 's', 'e', 'g'};
inline constexpr uint64_t kSegmentVersion = 2;
// The same, but its labels have no roles. Only the migration meets one.
inline constexpr uint64_t kSegmentVersionWithoutRoles = 1;

struct DetailEntry {
  uint64_t first_ordinal = 0;
  uint64_t last_ordinal = 0;
  uint64_t offset = 0;
  uint64_t size = 0;
};

enum class FlowEnd : uint8_t { kFrom, kTo };

// Flows are stored twice, sorted by either end. The columns are that end's start, track and
// ordinal, then the other end's, then the label.
using FlowTable = PackedTable<7>;

struct FlowEntry {
  uint64_t flows = 0;
  std::array<uint64_t, 2> table_offsets = {};  // By FlowEnd.
};

struct StoredArray {
  uint64_t offset = 0;
  uint64_t count = 0;
};

// The last of the checksummed bytes.
struct SegmentDirectory {
  StoredArray strips;   // StripEntry, by track, lane and start.
  StoredArray details;  // DetailEntry, by ordinal.
  StoredArray flows;    // FlowEntry.
  // Label i is the name from bound 2i to bound 2i + 1, then the category up to bound 2i + 2.
  StoredArray label_bounds;  // uint64_t, counted from label_text_offset. The roles follow.
  uint64_t label_text_offset = 0;
  std::array<uint64_t, 3> events = {};  // By EventKind.
  Extent extent;
  uint64_t next_ordinal = 0;
};

// Follows the checksums, and ends the segment.
struct SegmentFooter {
  uint64_t checked_bytes = 0;
  uint64_t version = kSegmentVersion;
  std::array<char, 8> magic = kSegmentMagic;
};

}  // namespace tracectl
