#pragma once

#include <cstddef>
#include <string>

#include "absl/strings/string_view.h"
#include "absl/time/time.h"

namespace tracectl {

// Cuts one stream into lines, and puts before each the time at which its first byte arrived, as
// Kubernetes does: "2024-06-20T15:39:15.040123456Z text\n". A carriage return ends a line too.
// Empty lines are left out.
class LineStamper {
 public:
  // A longer line goes on in the next.
  static constexpr size_t kMaxLineBytes = 1 << 20;

  // Returns the lines that `bytes` complete.
  std::string Feed(absl::string_view bytes, absl::Time now);

  // Returns what there is of the unfinished line, as a whole one.
  std::string Flush();
  // Whether that line follows a carriage return. A progress bar ends only when the next is drawn.
  bool holds_progress_bar() const { return after_return_ && !line_.empty(); }

  static std::string Stamp(absl::Time time);

 private:
  std::string stamp_;
  std::string line_;
  bool after_return_ = false;
};

}  // namespace tracectl
