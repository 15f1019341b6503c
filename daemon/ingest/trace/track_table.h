#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/string_view.h"
#include "daemon/formats/chrome_json/trace_event.h"
#include "daemon/formats/chrome_json/trace_notes.h"
#include "daemon/model/label_table.h"
#include "daemon/model/track.h"

namespace tracectl {

// A track is found by its role, its pid and a name: the tid for a thread's slices and instants, the
// category for async slices, and the series for counters.
enum class TrackRole : uint8_t {
  kSlices,
  kInstants,
  kAsync,
  kCounter,
  kMemory,  // A counter worked out from memory instants.
};
inline constexpr uint32_t kTrackRoles = 5;

// What one metadata event says of a process or a thread.
struct TrackMetadata {
  // Unset if the event says nothing that tracks have.
  static std::optional<TrackMetadata> From(const TraceEvent& event);

  std::string pid;
  std::optional<std::string> tid;  // Unset for a process.
  std::string name;
  std::string labels;
  std::string host;
  std::optional<int32_t> rank;
  std::optional<int64_t> sort_index;
  std::optional<Device> device;
};

// The tracks of a trace as they are stored.
struct TrackPlan {
  static constexpr uint32_t kNotStored = UINT32_MAX;

  Layout layout;
  std::vector<uint32_t> stored_index;  // Into layout.tracks, by TrackTable's number.
  absl::string_view producer;          // If the processes' names tell.
};

// Numbers a trace's tracks, and gathers what is known of them.
class TrackTable {
 public:
  uint32_t Intern(TrackRole role, absl::string_view pid, absl::string_view name);

  // Notes an event on `track`. Most events decide whether a thread is a CPU or a GPU.
  void AddEvent(uint32_t track, uint64_t ordinal, std::optional<Device> evidence) {
    tracks_[track].first_ordinal = std::min(tracks_[track].first_ordinal, ordinal);
    if (evidence) AddEvidence(track, *evidence);
  }
  void AddEvidence(uint32_t track, Device device) {
    tracks_[track].gpu_lead += device == Device::kGpu ? 1 : -1;
  }

  // Later metadata wins.
  void AddMetadata(const TrackMetadata& metadata);

  // Counts named threads and processes that have no track too.
  size_t size() const { return std::max({tracks_.size(), owners_.size(), processes_.size()}); }
  // The text of their ids and names.
  size_t name_bytes() const { return name_bytes_; }

  // Puts the tracks in the order of their first events, and leaves out those with none.
  TrackPlan Plan(const TraceNotes& notes) const;

 private:
  static constexpr uint32_t kNoTrack = UINT32_MAX;
  static constexpr uint64_t kNoEvent = UINT64_MAX;

  // A pid and a name, which may have a track in each role.
  struct Owner {
    std::array<uint32_t, kTrackRoles> tracks = {kNoTrack, kNoTrack, kNoTrack, kNoTrack, kNoTrack};
    std::optional<Device> device;
    int64_t sort_index = 0;
    std::string thread_name;
  };
  struct Entry {
    uint32_t owner;
    TrackRole role;
    uint64_t first_ordinal = kNoEvent;
    int64_t gpu_lead = 0;  // Events that speak for a GPU, less those for a CPU.
  };
  struct ProcessEntry {
    Process process;
    std::string labels;
  };

  uint32_t InternOwner(absl::string_view pid, absl::string_view name);
  void Rename(std::string& name, const std::string& new_name);
  Track Describe(const Entry& entry, const ProcessEntry& process) const;
  Device DeviceOf(const Entry& entry, const ProcessEntry& process) const;

  LabelTable owner_keys_;  // The name, and the pid as its category.
  std::vector<Owner> owners_;
  std::vector<Entry> tracks_;
  size_t name_bytes_ = 0;
  absl::flat_hash_map<std::string, ProcessEntry> processes_;  // Those with metadata, by pid.
};

}  // namespace tracectl
