#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "daemon/index/checked_bytes.h"
#include "daemon/index/interval_tree.h"
#include "daemon/index/packed_table.h"
#include "daemon/index/zoom_summary.h"
#include "daemon/model/event.h"

namespace tracectl {

// A strip is the unit of the index: up to kStripRows rows of one lane, sorted by StartsBefore(),
// with their interval tree, zoom summary and a count per label.
inline constexpr uint32_t kStripRows = 32768;

// What is known of a strip without reading it. Stored as it is.
struct StripEntry {
  uint32_t track = 0;
  uint16_t lane = 0;
  EventKind kind = EventKind::kSlice;
  uint8_t has_open = 0;
  uint32_t rows = 0;
  uint32_t labels = 0;
  int64_t first_start_ns = 0;
  int64_t last_start_ns = 0;
  int64_t last_end_ns = 0;    // An open slice counts with its start.
  uint64_t last_ordinal = 0;  // The highest.
  uint64_t offset = 0;

  // May say yes wrongly, at the edge.
  bool MayOverlap(TimeRange range) const {
    return first_start_ns < range.end_ns && (has_open || last_end_ns >= range.begin_ns);
  }
};

struct LabelCount {
  uint32_t label = 0;
  uint32_t count = 0;
};

// Encodes 1 to kStripRows rows into `out`, which must be stored at a multiple of 8 bytes. Returns
// their entry, less its track, lane and offset.
StripEntry EncodeStrip(EventKind kind, std::span<const Row> rows, std::string* out);

// A view of a stored strip. Cheap to make and to copy. Damaged rows are left out of every answer,
// and the damage is noted in `bytes`.
class Strip {
 public:
  Strip(const CheckedBytes& bytes, const StripEntry& entry) : bytes_(&bytes), entry_(&entry) {}

  const StripEntry& entry() const { return *entry_; }

  // Each label that occurs.
  std::span<const LabelCount> label_counts() const;

  // The index of the first row that starts at or after `time_ns`. O(log n).
  uint32_t LowerBound(int64_t time_ns) const;

  // Decodes rows from `begin` up to `end`, or to the end of the block that `begin` is in, into
  // `out`, which has room for that many. Returns how many there were.
  uint32_t Decode(uint32_t begin, uint32_t end, Row* out) const;
  std::optional<Row> At(uint32_t index) const;

  // Its items are the blocks of kBlockRows rows.
  IntervalTree tree() const;

  // Of the rows before index `end`, the first that reaches furthest. O(log n).
  std::optional<Row> FurthestReaching(uint32_t end) const;

  // Appends the buckets of the rows [begin, end), which must split no bucket of zoom level `shift`.
  // O(buckets), however many rows there are.
  void Summarize(uint32_t begin, uint32_t end, uint32_t shift, std::vector<Bucket>* out) const;

  // Has the processor fetch the summaries of all `strips` at once. Each lies three pointers away,
  // and following those strip by strip takes most of a view that is zoomed far out.
  static void PrefetchSummaries(std::span<const Strip> strips, uint32_t shift);

 private:
  struct Header;
  friend StripEntry EncodeStrip(EventKind kind, std::span<const Row> rows, std::string* out);

  Header ReadHeader() const;
  PackedTable<4> rows() const;
  PackedTable<7> DenseBuckets(uint32_t shift) const;

  const CheckedBytes* bytes_;
  const StripEntry* entry_;
};

// Reads the rows of a strip that overlap a range, in order, a block at a time. O(log n + hits).
class StripCursor {
 public:
  StripCursor(const Strip& strip, TimeRange range);

  // Returns the next rows, or none at the end. They may be changed, and last until the next call.
  std::span<Row> Next();

 private:
  Strip strip_;
  int64_t begin_ns_;
  uint32_t next_ = 0;
  uint32_t first_inside_;  // Rows before this one overlap only if they reach far enough.
  uint32_t end_;
  std::vector<Row> buffer_;
};

}  // namespace tracectl
