#pragma once

#include <cstdint>
#include <string>

#include "daemon/model/diagnostics.h"
#include "daemon/model/time.h"

namespace tracectl {

enum class SourceFormat : uint8_t { kUnknown, kTrace, kLog };

enum class SourceState : uint8_t {
  kLoading,   // Being read for the first time, or far behind its file.
  kLive,      // A log that grew lately. Its open slices are still running.
  kComplete,  // All of the file has been read.
  kPartial,   // Cut or damaged; every whole event is there.
  kRefused,   // Unreadable, or neither a trace nor a log that the rules know.
  kSkipped,   // Passed over on purpose, such as a checkpoint or a symbolic link.
};

// How far a source's times can be trusted.
enum class Clock : uint8_t {
  kWall,       // Since the Unix epoch, as written.
  kEstimated,  // Since the Unix epoch, but some times were worked out or are times of arrival.
  kRelative,   // From an unknown origin, so they do not line up with other sources.
};

// What is known about one file, or one log with its rotations. All text is valid UTF-8.
struct SourceInfo {
  // Never 0. Derived from the first path and the store's own id, which is 0 for a private one. So
  // two commands on the same files agree on ids, and two standing daemons never do.
  uint64_t id = 0;
  // Changes whenever events are replaced rather than added: a new trace, or new rules.
  uint32_t generation = 0;
  std::string run;
  std::string path;
  SourceFormat format = SourceFormat::kUnknown;
  std::string reader;  // What understood it, for people: "kineto", "megatron, pytorch".
  SourceState state = SourceState::kLoading;
  std::string message;  // Why it is partial, refused or skipped: position, cause and remedy.
  bool named = false;   // A user named this very file, so refusing it is an error.
  // Equal in two daemons exactly if they read the same file. Empty if it could not be read.
  std::string shared_key;
  Clock clock = Clock::kWall;
  Extent extent;            // Leaves out stray times, such as a 0 among wall-clock times.
  int64_t modified_ns = 0;  // When the file last changed.
  // The daemon's clock when a followed log last grew by a line that gave or closed an event; 0 if
  // it was never seen growing.
  int64_t arrived_ns = 0;
  uint64_t bytes_read = 0;
  uint64_t bytes_total = 0;
  Diagnostics diagnostics;

  bool operator==(const SourceInfo&) const = default;
};

}  // namespace tracectl
