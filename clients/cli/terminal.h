#pragma once

#include <cstdint>
#include <optional>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"

namespace tracectl {

// The columns of the terminal at `fd`, which $COLUMNS overrides. Unset if it is no terminal.
std::optional<int> TerminalWidth(int fd);

// Writes `text` to standard output as it is, so users' text in it must have been escaped.
absl::Status Print(absl::string_view text);

// Each writes a message to standard error, with its control characters escaped but for newlines.
void PrintNote(absl::string_view message);
void PrintWarning(absl::string_view message);
void PrintError(absl::string_view message);

// One line on standard error that tells how far some work has come, and is gone when the work is.
// It shows only on a terminal, and only once the work has taken a moment.
class ProgressLine {
 public:
  ProgressLine();
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine();

  // Cheap enough to call for each reply.
  void Show(absl::string_view text);
  // "`verb` 45% (450 MB of 1.00 GB) `path`"
  void ShowBytes(absl::string_view verb, uint64_t done, uint64_t total, absl::string_view path);

 private:
  std::optional<int> width_;
  absl::Time next_update_;
};

}  // namespace tracectl
