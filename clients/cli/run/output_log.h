#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <thread>

#include "absl/base/thread_annotations.h"
#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/time.h"

namespace tracectl {

// The kept copy of a job's output. Its own thread does all the writing, so a slow, full or hung
// disk holds nobody up: what cannot be kept is dropped, and a line says how much. Thread-safe.
class OutputLog {
 public:
  struct Options {
    std::string path;
    // Makes the file's directory. Runs on the log's thread.
    std::function<absl::Status()> prepare;
    // At this size the file becomes PATH.1, in place of the last one.
    int64_t max_file_bytes = 100'000'000;
    size_t max_waiting_bytes = 16 << 20;
  };

  explicit OutputLog(Options options);
  // Waits for the disk. A program that must not do so calls Flush(), and exits.
  ~OutputLog();

  // `lines` are whole, and stamped.
  void Append(absl::string_view lines);
  // Waits until all that was appended is written, or until `timeout`.
  void Flush(absl::Duration timeout);

 private:
  void WriteUntilStopped();
  absl::Status Write(absl::string_view lines);
  bool HasWork() const ABSL_SHARED_LOCKS_REQUIRED(mu_) { return stopping_ || !waiting_.empty(); }
  bool IsIdle() const ABSL_SHARED_LOCKS_REQUIRED(mu_) { return !writing_ && waiting_.empty(); }

  const Options options_;
  absl::Mutex mu_;
  std::string waiting_ ABSL_GUARDED_BY(mu_);
  int64_t dropped_bytes_ ABSL_GUARDED_BY(mu_) = 0;  // After `waiting_`.
  bool writing_ ABSL_GUARDED_BY(mu_) = true;
  bool stopping_ ABSL_GUARDED_BY(mu_) = false;
  std::thread thread_;
};

}  // namespace tracectl
