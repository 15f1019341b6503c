#include "daemon/formats/log/actions/open_slices.h"

#include <algorithm>

#include "absl/strings/numbers.h"
#include "daemon/formats/log/text/log_limits.h"
#include "util/text/json_text.h"

namespace tracectl {
namespace {

template <typename Map, typename Key>
std::optional<uint32_t> ExtractSlot(Map& slots, const Key& key) {
  if (slots.empty()) return std::nullopt;
  const auto entry = slots.find(key);
  if (entry == slots.end()) return std::nullopt;
  const uint32_t slot = entry->second;
  slots.erase(entry);
  return slot;
}

}  // namespace

std::optional<OpenSlices> OpenSlices::Restore(const log_state::OpenSlices& saved,
                                              size_t track_count) {
  OpenSlices open;
  for (const log_state::Queue& queue : saved.queues()) {
    open.queue_by_name_[{queue.writer(), queue.name()}] = open.queues_.size();
    open.queues_.push_back({.saved = queue});
  }
  for (const Slice& slice : saved.slices()) {
    if (slice.queue() >= open.queues_.size() || slice.track() >= track_count) return std::nullopt;
    Queue& queue = open.queues_[slice.queue()];
    uint64_t number = 0;
    if (slice.numbered() && !absl::SimpleAtoi(slice.id(), &number)) return std::nullopt;
    (slice.numbered() ? queue.by_number[number] : queue.by_id[slice.id()]) = open.slots_.size();
    open.slots_.push_back(slice);
  }
  return open;
}

log_state::OpenSlices OpenSlices::Save() const {
  log_state::OpenSlices saved;
  for (const Queue& queue : queues_) *saved.add_queues() = queue.saved;
  for (const Slice* slice : OldestFirst()) *saved.add_slices() = *slice;
  return saved;
}

std::optional<uint32_t> OpenSlices::FindQueue(uint32_t writer, absl::string_view name) {
  std::pair<uint32_t, std::string> key(writer, name);
  if (const auto known = queue_by_name_.find(key); known != queue_by_name_.end()) {
    return known->second;
  }
  if (queues_.size() >= kMaxLogTracks) return std::nullopt;
  log_state::Queue& queue = queues_.emplace_back().saved;
  queue.set_writer(writer);
  queue.set_name(key.second);
  return queue_by_name_[std::move(key)] = queues_.size() - 1;
}

OpenSlices::Slice& OpenSlices::Open(uint32_t queue_index, const SliceId& id) {
  if (free_slots_.empty()) {
    free_slots_.push_back(slots_.size());
    slots_.emplace_back();
  }
  const uint32_t slot = free_slots_.back();
  free_slots_.pop_back();

  Slice& slice = slots_[slot];
  Queue& queue = queues_[queue_index];
  slice.set_queue(queue_index);
  slice.set_numbered(!id);
  if (id) {
    queue.by_id.try_emplace(slice.mutable_id()->assign(id->data(), id->size()), slot);
  } else {
    queue.saved.set_started(queue.saved.started() + 1);
    queue.by_number[queue.saved.started()] = slot;
    slice.clear_id();
    AppendJsonInteger(static_cast<int64_t>(queue.saved.started()), slice.mutable_id());
  }
  return slice;
}

OpenSlices::Slice* OpenSlices::Take(uint32_t queue_index, const SliceId& id) {
  Queue& queue = queues_[queue_index];

  const std::optional<uint32_t> slot =
      id ? ExtractSlot(queue.by_id, *id) : ExtractSlot(queue.by_number, queue.oldest_number());
  if (!slot) return nullptr;
  free_slots_.push_back(*slot);
  return &slots_[*slot];
}

OpenSlices::Slice* OpenSlices::Take(const Slice& slice) {
  return Take(slice.queue(), slice.numbered() ? SliceId() : SliceId(slice.id()));
}

const OpenSlices::Slice* OpenSlices::Oldest(uint32_t queue_index) const {
  const Queue& queue = queues_[queue_index];
  const auto oldest = queue.by_number.find(queue.oldest_number());
  return oldest == queue.by_number.end() ? nullptr : &slots_[oldest->second];
}

std::vector<const OpenSlices::Slice*> OpenSlices::OldestFirst() const {
  std::vector<const Slice*> slices;
  for (const Queue& queue : queues_) {
    for (const auto& [id, slot] : queue.by_id) slices.push_back(&slots_[slot]);
    for (const auto& [number, slot] : queue.by_number) slices.push_back(&slots_[slot]);
  }
  std::ranges::sort(slices, {}, &Slice::ordinal);
  return slices;
}

}  // namespace tracectl
