#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "daemon/analysis/collect/workers.h"
#include "daemon/query/events/args_reader.h"

namespace tracectl {

// Reads the tracks that docs/sample-format.md lists. Each call costs what its range holds, however
// old the process is. Not thread-safe.
class SampledProcess {
 public:
  // A track is named by a role of its events. kRunning stands for all five activities, and kJoined
  // for all instants.
  using Topic = Role;

  struct Stack {
    std::vector<FoundEvent> frames;  // Outermost first.
    int64_t since_ns = kMinTime;     // When it last changed.
  };

  // `worker` must outlive it.
  explicit SampledProcess(const WorkerTracks& worker);

  // The rows that overlap `range`, in order, of a track that has one event at a time.
  std::vector<FoundEvent> Events(Topic topic, TimeRange range) const;
  // The same with no copies: `visit(strip, rows)` gets them some at a time.
  void ForEachRows(Topic topic, TimeRange range,
                   absl::FunctionRef<void(const SelectedStrip&, std::span<const Row>)> visit) const;
  // The slice of such a track that covers `time_ns`.
  std::optional<FoundEvent> SliceAt(Topic topic, int64_t time_ns) const;
  // The last `count` events that start before `end_ns` and have this very role.
  std::vector<FoundEvent> Last(Role role, int64_t end_ns, size_t count) const;

  Stack StackAt(int64_t time_ns) const;
  // The longest time for which `frame`'s line was on the stack at that depth, within `range`.
  int64_t LongestStay(const FoundEvent& frame, TimeRange range) const;

  // The number of the step under way.
  std::optional<int64_t> StepAt(int64_t time_ns) const;
  Extent StepStarts() const;
  // 0 if unknown.
  int32_t WorldSize() const;

  ArgsReader& args() const { return args_; }

 private:
  std::vector<SelectedStrip> Strips(Topic topic, TimeRange range) const;

  absl::flat_hash_map<Topic, SourceTrack> tracks_;
  mutable ArgsReader args_;
};

// As v1::Position has them.
std::vector<std::string> FrameTexts(const SampledProcess::Stack& stack);

}  // namespace tracectl
