#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/node_hash_map.h"
#include "absl/strings/string_view.h"
#include "daemon/formats/trace/trace_builder.h"
#include "daemon/model/label_table.h"
#include "daemon/model/track.h"

namespace tracectl {

// A track is found by its type, its pid and a name: the tid for a thread's slices and instants, and
// the track's own for the others.
enum class TrackType : uint8_t { kSlices, kInstants, kAsync, kCounter };
inline constexpr uint32_t kTrackTypes = 4;

// The tracks of a trace as they are stored.
struct TrackPlan {
  Layout layout;
  std::vector<uint32_t> stored_index;  // Into layout.tracks, by TrackTable's number.
};

// Numbers a trace's tracks, and gathers what is known of them.
class TrackTable {
 public:
  uint32_t Intern(TrackType type, absl::string_view pid, absl::string_view name);

  // Notes an event on `track`. Most events decide whether a thread is a CPU or a GPU.
  void AddEvent(uint32_t track, uint64_t ordinal, std::optional<Device> evidence) {
    tracks_[track].first_ordinal = std::min(tracks_[track].first_ordinal, ordinal);
    ++tracks_[track].events;
    if (evidence) AddEvidence(track, *evidence);
  }
  void AddEvidence(uint32_t track, Device device) {
    tracks_[track].gpu_lead += device == Device::kGpu ? 1 : -1;
  }

  // Moves an event of an async track to one of the call stacks beside it, and returns that track.
  uint32_t MoveToStack(uint32_t async_track, uint32_t stack, uint64_t ordinal);

  // Of a thread, or without a `tid` of a process.
  void Describe(absl::string_view pid, const std::optional<std::string>& tid,
                const Description& description);

  // Counts named threads and processes that have no track too.
  size_t size() const { return std::max({tracks_.size(), owners_.size(), processes_.size()}); }
  // The text of their ids and names.
  size_t name_bytes() const { return name_bytes_; }

  // Puts the tracks in the order of their first events, and leaves out those with none.
  TrackPlan Plan(const TraceFacts& facts) const;

 private:
  static constexpr uint32_t kNoTrack = UINT32_MAX;

  // A pid and a name, which may have a track of each type.
  struct Owner {
    std::array<uint32_t, kTrackTypes> tracks = {kNoTrack, kNoTrack, kNoTrack, kNoTrack};
    std::unique_ptr<Description> thread;
  };
  struct Entry {
    uint32_t owner;
    TrackType type;
    uint64_t events = 0;
    uint64_t first_ordinal = UINT64_MAX;
    int64_t gpu_lead = 0;  // Events that speak for a GPU, less those for a CPU.
  };

  uint32_t InternOwner(absl::string_view pid, absl::string_view name);
  void Update(Description& known, const Description& news);
  Track TrackOf(const Entry& entry, const Description& process) const;
  Device DeviceOf(const Entry& entry, const Description& thread, const Description& process) const;

  LabelTable owner_keys_;  // The name, and the pid as its category.
  std::vector<Owner> owners_;
  std::vector<Entry> tracks_;
  size_t name_bytes_ = 0;
  absl::node_hash_map<std::string, Description> processes_;  // Those that are described, by pid.
};

}  // namespace tracectl
