#pragma once

#include <cstdint>
#include <string>

#include "absl/strings/string_view.h"
#include "daemon/model/event.h"
#include "daemon/model/label_table.h"
#include "daemon/model/track.h"

namespace tracectl {

// Writes a Chrome trace in JSON that Perfetto opens and that tracectl reads back with the same
// times, tracks, args and verdicts. It appends to text(), which the caller drains as it likes.
//
// Viewers hold `ts` in a double, so times are written from a base, as Kineto does. What the format
// has no place for goes under keys that viewers pass over: `role` and `lines` of an event, and more
// args in the metadata that names a process or thread.
class ChromeTraceWriter {
 public:
  struct Thread {
    int64_t pid = 0;
    int64_t tid = 0;
  };

  // With a base of 0, `ts` is microseconds since the epoch, and no base is written.
  explicit ChromeTraceWriter(int64_t base_ns);

  // Its `origin` must be set, or a reader will give roles to events that have none.
  void NameProcess(int64_t pid, const Process& process);
  void NameThread(Thread thread, const Track& track);

  // Its args are a valid JSON object, or empty. Its track and ordinal are not read.
  void Add(Thread thread, const Event& event);
  // The same for many closed slices with one thread and label, whose text is made only once.
  static std::string SliceHead(Thread thread, Label label);
  void AddSlice(absl::string_view head, int64_t start_ns, int64_t dur_ns, absl::string_view args);
  // `id` tells it from the other async slices.
  void AddAsyncSlice(Thread thread, const Event& slice, uint64_t id);

  // One end of the arrow `id`, at the start of its slice. Readers bind it best if it directly
  // follows that slice.
  void AddFlowPoint(Thread thread, Label label, uint64_t id, int64_t time_ns, bool is_start);

  // Nothing may be added afterwards.
  void Finish();

  std::string& text() { return text_; }

 private:
  void Begin(absl::string_view phase, Thread thread, Label label);
  void BeginEvent(absl::string_view phase, Thread thread, const Event& event);
  void AddTime(int64_t time_ns);
  void AddMicroseconds(absl::string_view key, __int128 nanoseconds);
  void AddId(uint64_t id);
  void End(absl::string_view args);
  void AddMetadata(absl::string_view name, Thread thread, absl::string_view members);

  const int64_t base_ns_;
  std::string text_;
  bool first_ = true;
};

}  // namespace tracectl
