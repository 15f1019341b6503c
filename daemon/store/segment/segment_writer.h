#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "absl/synchronization/mutex.h"
#include "daemon/index/checked_bytes.h"
#include "daemon/model/event.h"
#include "daemon/model/label_table.h"
#include "daemon/store/segment/detail_block.h"
#include "daemon/store/segment/segment_format.h"

namespace tracectl {

// Receives a segment's bytes in order, never from two threads at once.
using ByteSink = std::function<absl::Status(absl::string_view bytes)>;

// Writes one segment, front to back, holding little more than its directory in memory. The Add
// methods may be called in any order and from many threads; they encode outside the lock. The
// sink's first error stops the writing, and is kept for status() and Finish().
class SegmentWriter {
 public:
  explicit SegmentWriter(ByteSink sink);

  // Adds rows of one lane, sorted by StartsBefore(). A lane may come in many calls, which are
  // fastest to read back if each has about kStripRows rows. Instants and counters use lane 0.
  void AddRows(uint32_t track, uint32_t lane, EventKind kind, std::span<const Row> rows);

  // For a writer that learns only at a track's end how many lanes go above the others: it adds
  // those as lanes kMaxLanes and up, and then gives their number here.
  void RaiseLanes(uint32_t track, uint32_t count);

  // Adds `blocks`, with `ordinal_base` added to their ordinals. The ordinals of two blocks must
  // not interleave.
  void AddDetails(std::span<const DetailBlock> blocks, uint64_t ordinal_base = 0);

  // Adds arrows, in any order. Each call makes one table that lookups visit, so pass many at once.
  void AddFlows(std::vector<Flow> flows);

  absl::Status status() const;

  // Ends the segment. Rows and flows index into `labels`. No other call may run or follow.
  absl::Status Finish(const LabelTable& labels);

 private:
  uint64_t Append(absl::string_view bytes) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mu_);
  void Flush() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mu_);

  mutable absl::Mutex mu_;
  const ByteSink sink_;
  absl::Status status_ ABSL_GUARDED_BY(mu_);
  std::string unwritten_ ABSL_GUARDED_BY(mu_);
  PageChecksummer checksummer_ ABSL_GUARDED_BY(mu_);
  std::vector<StripEntry> strips_ ABSL_GUARDED_BY(mu_);
  absl::flat_hash_map<uint32_t, uint32_t> raised_lanes_ ABSL_GUARDED_BY(mu_);  // By track.
  std::vector<DetailEntry> details_ ABSL_GUARDED_BY(mu_);
  std::vector<FlowEntry> flows_ ABSL_GUARDED_BY(mu_);
};

}  // namespace tracectl
