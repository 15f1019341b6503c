#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "clients/gui/state/time_span.h"
#include "tracectl/v1/sources.pb.h"

namespace tracectl::gui {

// Traces that overlap in time, such as those of a job's ranks.
struct Recording {
  TimeSpan span;
  // After its first file.
  std::string title;
  std::vector<std::string> source_keys;
  // Added to its times, it starts together with the first recording.
  int64_t alignment_ns = 0;
};

// In time order.
std::vector<Recording> FindRecordings(const v1::ListSourcesResponse& listed);

// Whether one axis would show nothing of them but the time in between, which no log fills.
bool LieFarApart(std::span<const Recording> recordings, const v1::ListSourcesResponse& listed);

}  // namespace tracectl::gui
