#pragma once

#include <string>

#include "absl/status/status.h"

namespace tracectl {

// Gathers whole lines into large writes. On a terminal it escapes control characters, which the
// formats for scripts otherwise keep.
class OutputBuffer {
 public:
  explicit OutputBuffer(int fd);

  // Append to it, then call FlushIfFull.
  std::string& text() { return text_; }

  absl::Status FlushIfFull() { return text_.size() < kFullBytes ? absl::OkStatus() : Flush(); }
  absl::Status Flush();

 private:
  static constexpr size_t kFullBytes = 64 << 10;

  int fd_;
  bool is_terminal_;
  std::string text_;
};

}  // namespace tracectl
