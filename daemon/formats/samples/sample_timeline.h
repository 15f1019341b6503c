#pragma once

#include <cstdint>
#include <span>
#include <utility>

#include "absl/strings/string_view.h"
#include "daemon/formats/log_sink.h"
#include "daemon/formats/roles/role_names.h"
#include "daemon/formats/samples/sample_state.pb.h"
#include "daemon/model/track.h"

namespace tracectl {

// `calls` are the names that the line calls, as in "print() .item()"; empty if unknown. It tries
// regular expressions, so keep the result.
sample_state::Frame DescribeFrame(absl::string_view file, uint32_t line, absl::string_view function,
                                  absl::string_view calls, const RoleNames& role_names);

// Where a process's main thread sleeps. Any of these may be empty.
struct BlockedOn {
  absl::string_view kernel_function;
  absl::string_view action;  // "reading" or "writing".
  absl::string_view file;
};

// Turns what is seen of one process, by any means, into the events that docs/sample-format.md
// lists. Text must be valid UTF-8, and times at most kMaxSampleTimeNs. A time before the last one
// of its kind counts as just after it. Not thread-safe.
class SampleTimeline {
 public:
  using Stack = std::span<const sample_state::Frame* const>;  // Outermost first.

  static constexpr int64_t kMaxSampleTimeNs = int64_t{1} << 62;

  // All that lasts is in `state`, so an object may be made for each batch. Both must outlive it.
  SampleTimeline(sample_state::Timeline* state, LogSink* sink) : state_(*state), sink_(*sink) {}

  // One process, and the tracks that have events so far.
  static Layout LayoutOf(const sample_state::Timeline& state);
  // Rises whenever that changes.
  static uint64_t LayoutVersionOf(const sample_state::Timeline& state) {
    return state.identities() + state.tracks_size();
  }

  // It holds for earlier events too.
  void Identify(int64_t time_ns, const sample_state::Identity& identity);

  // The main thread is at `whole` from now on.
  void SetStack(int64_t time_ns, Stack whole);
  // Nobody looks at it from now on, so it has no stack and no activity.
  void ForgetStack(int64_t time_ns);
  // This lasts until it is cleared, the stack changes or a step begins.
  void SetBlocked(int64_t time_ns, const BlockedOn& blocked);
  void ClearBlocked(int64_t time_ns);
  // While the sampler is silent, the stack is only the last that is known.
  void SetSilent(int64_t time_ns, bool silent);
  void BeginStep(int64_t time_ns, int64_t step);

  void AddUsage(const sample_state::Usage& usage);
  void AddAvailableMemory(int64_t time_ns, int64_t bytes);
  void AddThread(int64_t time_ns, absl::string_view name, Stack stack);
  void AddChild(int64_t time_ns, int64_t pid, absl::string_view name, absl::string_view state,
                const BlockedOn& blocked);

  // Closes every slice. `exception` is the name of a type, or empty.
  void End(int64_t time_ns, absl::string_view how, absl::string_view exception);

  enum class Topic : uint8_t;  // What a track is about.

 private:
  int TrackOf(Topic topic);
  int64_t NextChange(int track, int64_t time_ns);
  void Open(int track, int64_t time_ns, Event event);
  void CloseDownTo(int track, int64_t time_ns, int depth);
  void CloseAll(Topic topic, int64_t time_ns);
  void Replace(Topic topic, int64_t time_ns, const Event& event);
  void Add(Topic topic, int64_t time_ns, Event event);
  void AddCounter(Topic topic, int64_t time_ns, Role role, double value);
  void ShowActivity(int64_t time_ns);

  sample_state::Timeline& state_;
  LogSink& sink_;
};

}  // namespace tracectl
