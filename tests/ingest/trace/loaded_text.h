#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "daemon/ingest/trace/trace_loader.h"
#include "daemon/model/event.h"

namespace tracectl {

struct StoredEvent {
  uint32_t track = 0;
  uint32_t lane = 0;
  Row row;
  std::string name;
  Role role = Role::kNone;
  std::string lines;
  std::string args;  // Repaired.
};

// A trace as it reads back from its segment.
struct LoadedText {
  const Track& TrackOf(const StoredEvent& event) const { return trace.layout.tracks[event.track]; }
  const Process& ProcessOf(const StoredEvent& event) const {
    return trace.layout.processes[TrackOf(event).process];
  }

  LoadedTrace trace;
  std::vector<StoredEvent> events;  // In file order.
  std::vector<std::string> arrows;  // "from>to" by the slices' names, sorted.
};

// Loads a file that holds `bytes`. Sets options.scratch_dir if it is empty.
absl::StatusOr<LoadedText> LoadText(absl::string_view bytes, TraceLoadOptions options = {});

}  // namespace tracectl
