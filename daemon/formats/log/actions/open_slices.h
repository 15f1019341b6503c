#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/string_view.h"
#include "daemon/formats/log/log_state.pb.h"

namespace tracectl {

// Unset where the rule gives none.
using SliceId = std::optional<absl::string_view>;

// The slices that have started and not ended. An end finds its start within a queue, by id or else
// first in, first out. Slots are reused, so steady pairing allocates nothing.
class OpenSlices {
 public:
  using Slice = log_state::OpenSlice;

  // Gives nothing if `saved` contradicts itself.
  static std::optional<OpenSlices> Restore(const log_state::OpenSlices& saved, size_t track_count);
  log_state::OpenSlices Save() const;

  // Finds or adds the queue. Gives nothing past kMaxLogTracks of them.
  std::optional<uint32_t> FindQueue(uint32_t writer, absl::string_view name);
  const std::string& NameOf(const Slice& slice) const {
    return queues_[slice.queue()].saved.name();
  }

  // Returns the slice to fill in, with its queue and id set. No slice with `id` may be open.
  Slice& Open(uint32_t queue, const SliceId& id);
  // Removes a slice and returns it, or null. It stays valid until the next Open.
  Slice* Take(uint32_t queue, const SliceId& id);
  Slice* Take(const Slice& slice);

  // Of those with no id. Null if there is none.
  const Slice* Oldest(uint32_t queue) const;

  size_t size() const { return slots_.size() - free_slots_.size(); }
  std::vector<const Slice*> OldestFirst() const;

 private:
  struct Queue {
    uint64_t oldest_number() const { return saved.started() + 1 - by_number.size(); }

    log_state::Queue saved;
    absl::flat_hash_map<std::string, uint32_t> by_id;
    // Those without an id are numbered, so the oldest is found by counting.
    absl::flat_hash_map<uint64_t, uint32_t> by_number;
  };

  std::vector<Queue> queues_;
  absl::flat_hash_map<std::pair<uint32_t, std::string>, uint32_t> queue_by_name_;
  std::vector<Slice> slots_;
  std::vector<uint32_t> free_slots_;
};

}  // namespace tracectl
