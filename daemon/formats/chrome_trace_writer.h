#pragma once

#include <cstdint>
#include <string>

#include "absl/strings/string_view.h"
#include "daemon/model/event.h"
#include "daemon/model/label_table.h"
#include "daemon/model/track.h"

namespace tracectl {

// Writes a Chrome trace in JSON that Perfetto opens and that tracectl reads back with the same
// times, tracks and args. It appends to text(), which the caller drains as it likes.
//
// Viewers hold `ts` in a double, so times are written from a base, as Kineto does.
class ChromeTraceWriter {
 public:
  struct Thread {
    int64_t pid = 0;
    int64_t tid = 0;
  };

  // With a base of 0, `ts` is microseconds since the epoch, and no base is written.
  explicit ChromeTraceWriter(int64_t base_ns);

  void NameProcess(int64_t pid, const Process& process);
  void NameThread(Thread thread, const Track& track);

  // `args` is a valid JSON object, or empty. An open slice has kOpenDuration.
  void AddSlice(Thread thread, Label label, int64_t start_ns, int64_t dur_ns,
                absl::string_view args);
  // The same for many closed slices with one thread and label, whose text is made only once.
  static std::string SliceHead(Thread thread, Label label);
  void AddSlice(absl::string_view head, int64_t start_ns, int64_t dur_ns, absl::string_view args);
  // `id` tells it from the other async slices.
  void AddAsyncSlice(Thread thread, Label label, uint64_t id, int64_t start_ns, int64_t dur_ns,
                     absl::string_view args);
  void AddInstant(Thread thread, Label label, int64_t time_ns, absl::string_view args);
  void AddCounter(int64_t pid, Label label, int64_t time_ns, double value);

  // One end of the arrow `id`, at the start of its slice. Readers bind it best if it directly
  // follows that slice.
  void AddFlowStart(Thread thread, Label label, uint64_t id, int64_t time_ns);
  void AddFlowFinish(Thread thread, Label label, uint64_t id, int64_t time_ns);

  // Nothing may be added afterwards.
  void Finish();

  std::string& text() { return text_; }

 private:
  void Begin(absl::string_view phase, Thread thread, Label label);
  void AddTime(int64_t time_ns);
  void AddMicroseconds(absl::string_view key, __int128 nanoseconds);
  void AddId(uint64_t id);
  void End(absl::string_view args);
  void AddSortIndex(absl::string_view name, Thread thread, int64_t sort_index);

  const int64_t base_ns_;
  std::string text_;
  bool first_ = true;
};

}  // namespace tracectl
