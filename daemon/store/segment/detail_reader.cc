#include "daemon/store/segment/detail_reader.h"

#include <algorithm>
#include <utility>

namespace tracectl {
namespace {

thread_local SharedDetails* shared_details = nullptr;

}  // namespace

RecentDetails::Block RecentDetails::Find(const DetailEntry& entry) {
  if (const auto known = recent_.find(&entry); known != recent_.end()) return known->second;
  const auto older = older_.extract(&entry);
  if (!older) return nullptr;
  Keep(entry, older.mapped(), SIZE_MAX);
  return older.mapped();
}

void RecentDetails::Keep(const DetailEntry& entry, Block block, size_t room_bytes) {
  if (block == nullptr) return;
  if (recent_bytes_ > room_bytes) {
    older_ = std::exchange(recent_, {});
    recent_bytes_ = 0;
  }
  recent_bytes_ += block->bytes();
  recent_[&entry] = std::move(block);
}

SharedDetails::Scope::Scope(SharedDetails* shared)
    : outer_(std::exchange(shared_details, shared)) {}

SharedDetails::Scope::~Scope() { shared_details = outer_; }

RecentDetails::Block SharedDetails::Inflate(const Segment& segment, const DetailEntry& entry) {
  constexpr size_t kRoomBytes = 96 << 20;
  std::unique_lock lock(mu_);
  if (RecentDetails::Block known = blocks_.Find(entry)) return known;
  lock.unlock();
  RecentDetails::Block block = segment.Inflate(entry);
  lock.lock();
  blocks_.Keep(entry, block, kRoomBytes);
  return block;
}

Details DetailReader::Read(const Segment& segment, uint64_t ordinal) {
  // Callers ask for one arg after another.
  if (&segment == last_segment_ && ordinal == last_ordinal_) return last_details_;
  if (&segment != last_segment_ || ordinal < last_entry_->first_ordinal ||
      ordinal > last_entry_->last_ordinal) {
    const DetailEntry* entry = segment.FindDetailBlock(ordinal);
    if (entry == nullptr) return {};
    last_block_ = Inflate(segment, *entry);
    last_segment_ = &segment;
    last_entry_ = entry;
  }
  last_ordinal_ = ordinal;
  return last_details_ = last_block_ == nullptr ? Details{} : last_block_->Find(ordinal);
}

RecentDetails::Block DetailReader::Inflate(const Segment& segment, const DetailEntry& entry) {
  if (shared_details != nullptr) return shared_details->Inflate(segment, entry);
  if (RecentDetails::Block known = blocks_.Find(entry)) return known;
  // Each rank's trace is read in several places at once, so the room grows with the segments.
  constexpr size_t kBytesPerSegment = 1 << 20;
  segments_.insert(&segment);
  RecentDetails::Block block = segment.Inflate(entry);
  blocks_.Keep(entry, block, std::clamp<size_t>(segments_.size(), 8, 256) * kBytesPerSegment);
  return block;
}

}  // namespace tracectl
