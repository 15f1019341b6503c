#pragma once

#include <cstddef>
#include <cstdint>
#include <tuple>

#include "daemon/formats/trace/trace_builder.h"
#include "daemon/ingest/trace/external_sorter.h"

// What waits between the passes over a trace, and the orders that it is sorted in. Times are still
// the file's own, without its base. Tracks, labels and ordinals count within an EventBatch at
// first, and within the trace once that is collected.

namespace tracectl {

// Slices that one thread or async id may have open at once. Past that, the oldest stay open.
inline constexpr size_t kMaxOpenSlices = 1 << 20;

// A slice, an instant or a counter sample. The fields are those of Row.
struct TrackRow {
  int64_t start_ns;
  int64_t payload;
  uint64_t ordinal;
  uint32_t label;
  uint32_t track;
};

// A begin or an end that waits for its partner.
struct SliceMark {
  uint64_t key;  // Of its thread, or of its async id.
  int64_t time_ns;
  uint64_t offset;  // In the file.
  union {
    uint64_t ordinal;      // Of a begin.
    uint64_t args_offset;  // Of an end, as HeldDetails counts.
  };
  union {
    uint32_t label;
    uint32_t args_size;
  };
  uint32_t track;
  uint64_t name_hash : 62;  // 0 if it has no name.
  bool is_end : 1;
  bool async : 1;
};

// One of the async slices of an id that lie within each other.
struct NestedRow {
  TrackRow row;
  int64_t end_ns;
  // Of the first of them to begin.
  int64_t first_start_ns;
  uint64_t first_ordinal;
};

// The start, a step or an end of a flow.
struct FlowPoint {
  enum Binding : uint8_t { kNextSlice, kEnclosingSlice, kBound };

  void Bind(int64_t start_ns, uint64_t ordinal) {
    slice_start_ns = start_ns;
    slice_ordinal = ordinal;
    binding = kBound;
  }

  uint64_t key;  // Its id.
  int64_t time_ns;
  uint64_t offset;  // In the file.
  int64_t slice_start_ns;
  uint64_t slice_ordinal;
  uint32_t label;
  uint32_t track;
  FlowPart part;
  Binding binding;
};

// Keys that differ only in this many low bits share a partition, which keeps rising ids in order.
inline constexpr int kNeighbourKeyBits = 12;

struct RowsByTrack {
  using Record = TrackRow;
  static uint64_t Partition(const TrackRow& row) { return row.track; }
  // At equal starts the longer slice is the parent. Unsigned, kOpenDuration is the longest.
  static bool Before(const TrackRow& a, const TrackRow& b) {
    if (a.track != b.track) return a.track < b.track;
    if (a.start_ns != b.start_ns) return a.start_ns < b.start_ns;
    if (a.payload == b.payload) return a.ordinal < b.ordinal;
    return static_cast<uint64_t>(a.payload) > static_cast<uint64_t>(b.payload);
  }
};

struct MarksByKey {
  using Record = SliceMark;
  static uint64_t Partition(const SliceMark& mark) { return mark.key >> kNeighbourKeyBits; }
  static bool Before(const SliceMark& a, const SliceMark& b) {
    return std::tie(a.key, a.time_ns, a.offset) < std::tie(b.key, b.time_ns, b.offset);
  }
};

struct NestsByTrack {
  using Record = NestedRow;
  static uint64_t Partition(const NestedRow& nested) { return nested.row.track; }
  // Within a nest, the slice that ends last comes first.
  static bool Before(const NestedRow& a, const NestedRow& b) {
    return std::tie(a.row.track, a.first_start_ns, a.first_ordinal, b.end_ns, a.row.ordinal) <
           std::tie(b.row.track, b.first_start_ns, b.first_ordinal, a.end_ns, b.row.ordinal);
  }
};

struct PointsByTrack {
  using Record = FlowPoint;
  static uint64_t Partition(const FlowPoint& point) { return point.track; }
  static bool Before(const FlowPoint& a, const FlowPoint& b) {
    return std::tie(a.track, a.time_ns, a.binding, a.offset) <
           std::tie(b.track, b.time_ns, b.binding, b.offset);
  }
};

struct PointsByFlow {
  using Record = FlowPoint;
  static uint64_t Partition(const FlowPoint& point) { return point.key >> kNeighbourKeyBits; }
  static bool Before(const FlowPoint& a, const FlowPoint& b) {
    return std::tie(a.key, a.time_ns, a.part, a.offset) <
           std::tie(b.key, b.time_ns, b.part, b.offset);
  }
};

using RowSorter = ExternalSorter<RowsByTrack>;
using MarkSorter = ExternalSorter<MarksByKey>;
using NestSorter = ExternalSorter<NestsByTrack>;
using UnboundPointSorter = ExternalSorter<PointsByTrack>;
using FlowSorter = ExternalSorter<PointsByFlow>;

}  // namespace tracectl
