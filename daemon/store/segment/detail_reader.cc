#include "daemon/store/segment/detail_reader.h"

#include <algorithm>
#include <utility>

namespace tracectl {

Details DetailReader::Read(const Segment& segment, uint64_t ordinal) {
  if (&segment != last_segment_ || ordinal < last_entry_->first_ordinal ||
      ordinal > last_entry_->last_ordinal) {
    const DetailEntry* entry = segment.FindDetailBlock(ordinal);
    if (entry == nullptr) return {};
    last_block_ = Block(segment, *entry);
    last_segment_ = &segment;
    last_entry_ = entry;
  }
  return last_block_ == nullptr ? Details{} : last_block_->Find(ordinal);
}

const InflatedDetails* DetailReader::Block(const Segment& segment, const DetailEntry& entry) {
  if (const auto known = recent_.find(&entry); known != recent_.end()) return known->second.get();

  // Each rank's trace is read in several places at once, so the room grows with the segments.
  constexpr size_t kBytesPerSegment = 1 << 20;
  segments_.insert(&segment);
  if (recent_bytes_ > std::clamp<size_t>(segments_.size(), 8, 256) * kBytesPerSegment) {
    older_ = std::exchange(recent_, {});
    recent_bytes_ = 0;
  }
  auto older = older_.extract(&entry);
  auto& block = recent_[&entry] = older ? std::move(older.mapped()) : segment.Inflate(entry);
  if (block != nullptr) recent_bytes_ += block->bytes();
  return block.get();
}

}  // namespace tracectl
