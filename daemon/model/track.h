#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "daemon/model/event.h"

namespace tracectl {

// All text here is valid UTF-8.

struct Process {
  std::string pid;                    // As the file writes it: a number or any text.
  std::string name;                   // For people; empty if the file gives none.
  std::string host;                   // Empty if unknown.
  std::optional<int32_t> rank;        // In the whole job.
  std::optional<int32_t> local_rank;  // On its node. Never stands in for `rank`.
  int64_t sort_index = 0;
  // Its events were lines of a log, which tell how its job went, and not a profiler's recording.
  bool logged = false;
  // Where its source is an export, the path of the file that it was first read from.
  std::string origin;

  bool operator==(const Process&) const = default;
};

enum class Device : uint8_t { kCpu, kGpu };

// Events of one kind that belong together: a thread's slices, its instants, a GPU stream, a log
// rule or one counter series.
struct Track {
  uint32_t process = 0;  // Index into its source's processes.
  EventKind kind = EventKind::kSlice;
  Device device = Device::kCpu;
  // Its slices are concurrent operations, not a call stack, so none is another's parent.
  bool async = false;
  std::string tid;   // As the file writes it; empty for counters and async tracks.
  std::string name;  // For people; empty if the file gives none.
  int64_t sort_index = 0;

  bool operator==(const Track&) const = default;
};

// The processes and tracks of a source. Within one generation they are only ever appended, so an
// index keeps its meaning.
struct Layout {
  std::vector<Process> processes;
  std::vector<Track> tracks;

  bool operator==(const Layout&) const = default;
};

// A track's slices lie in at most this many lanes. Slices overlap only in the last one.
inline constexpr uint32_t kMaxLanes = 2048;

}  // namespace tracectl
