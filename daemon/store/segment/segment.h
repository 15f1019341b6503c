#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "daemon/index/checked_bytes.h"
#include "daemon/index/strip.h"
#include "daemon/model/event.h"
#include "daemon/model/label_table.h"
#include "daemon/store/segment/detail_block.h"
#include "daemon/store/segment/segment_format.h"

namespace tracectl {

// Some events of one source, immutable, read in place from mapped or heap memory. Thread-safe.
//
// No bytes, however damaged, make a read unsafe: what fails its checksum is left out of the answer,
// and damaged() becomes true.
class Segment {
 public:
  // `bytes` are aligned to 8, and `owner` keeps them alive. Reads only the directory. Fails with
  // DataLoss if that is damaged, and with FailedPrecondition for a newer format.
  static absl::StatusOr<std::shared_ptr<const Segment>> Open(absl::string_view bytes,
                                                             std::shared_ptr<const void> owner);
  static absl::StatusOr<std::shared_ptr<const Segment>> Open(std::string bytes);

  // The whole segment, as it is stored.
  absl::string_view bytes() const { return bytes_; }
  bool damaged() const { return checked_.damaged(); }
  void MarkDamaged() const { checked_.Fail(); }
  // Checks every page now, and returns whether all are whole.
  bool Verify() const;

  uint64_t events(EventKind kind) const { return directory_.events[static_cast<size_t>(kind)]; }
  uint64_t events() const;
  uint64_t flows() const;
  // Strays included. An open slice counts with its start.
  Extent extent() const { return directory_.extent; }
  // Above every ordinal in this segment.
  uint64_t next_ordinal() const { return directory_.next_ordinal; }

  // Sorted by track, lane and first start.
  std::span<const StripEntry> strips() const { return strips_; }
  std::span<const StripEntry> strips(uint32_t track) const;
  Strip strip(const StripEntry& entry) const { return {checked_, entry}; }

  struct Found {
    const StripEntry* entry;
    Row row;
  };
  std::optional<Found> Find(const EventKey& key) const;

  uint32_t label_count() const { return directory_.label_bounds.count / 2; }
  // The text lives as long as the segment. Empty for an index that is out of range.
  Label label(uint32_t index) const;
  bool has_roles() const { return has_roles_; }

  // Sorted by ordinal. To read many events' details, use a DetailReader.
  std::span<const DetailEntry> detail_blocks() const { return details_; }
  // The block that would hold this event's details, or null.
  const DetailEntry* FindDetailBlock(uint64_t ordinal) const;
  absl::string_view CompressedDetails(const DetailEntry& block) const;
  // Null if it is damaged.
  std::unique_ptr<InflatedDetails> Inflate(const DetailEntry& block) const;

  // Calls `visit` for each flow whose slice at `end` starts in `starts`, until it returns false.
  // Returns false if it did. O(log n + hits) for each table of flows.
  bool ForEachFlow(FlowEnd end, TimeRange starts, absl::FunctionRef<bool(const Flow&)> visit) const;

  // Use Open().
  Segment(absl::string_view bytes, uint64_t checked_bytes, std::shared_ptr<const void> owner);

 private:
  absl::Status ReadDirectory();
  absl::string_view ReadText(uint64_t offset, uint64_t size) const;

  const std::shared_ptr<const void> owner_;
  const absl::string_view bytes_;
  const CheckedBytes checked_;
  bool has_roles_ = true;
  SegmentDirectory directory_;
  std::span<const StripEntry> strips_;
  std::span<const DetailEntry> details_;
  std::span<const FlowEntry> flows_;
};

}  // namespace tracectl
