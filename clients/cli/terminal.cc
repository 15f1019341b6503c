#include "clients/cli/terminal.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "present/display_text.h"
#include "util/system/file.h"
#include "util/text/file_name.h"
#include "util/text/units.h"

namespace tracectl {
namespace {

// Returns to the start of the line, and clears it.
constexpr absl::string_view kEraseLine = "\r\x1b[K";

// A failure here has nowhere to be reported.
void WriteToStderr(absl::string_view text) { WriteAll(STDERR_FILENO, text, "").IgnoreError(); }

// Messages and the progress line share the one terminal.
bool progress_on_screen = false;

void EraseProgress() {
  if (progress_on_screen) WriteToStderr(kEraseLine);
  progress_on_screen = false;
}

}  // namespace

std::optional<int> TerminalWidth(int fd) {
  constexpr int kUsualWidth = 80;
  winsize size = {};
  if (ioctl(fd, TIOCGWINSZ, &size) != 0) return std::nullopt;
  uint32_t width = 0;
  const char* configured = std::getenv("COLUMNS");
  if (configured == nullptr || !absl::SimpleAtoi(configured, &width)) width = size.ws_col;
  return width > 0 ? std::min<uint32_t>(width, UINT16_MAX) : kUsualWidth;
}

absl::Status Print(absl::string_view text) {
  return WriteAll(STDOUT_FILENO, text, "cannot write the output");
}

void PrintNote(absl::string_view message) {
  EraseProgress();
  WriteToStderr(absl::StrCat(EscapeControlsInLines(message), "\n"));
}

void PrintWarning(absl::string_view message) { PrintNote(absl::StrCat("warning: ", message)); }

void PrintError(absl::string_view message) { PrintNote(absl::StrCat("error: ", message)); }

ProgressLine::ProgressLine()
    : width_(TerminalWidth(STDERR_FILENO)), next_update_(absl::Now() + absl::Milliseconds(250)) {}

ProgressLine::~ProgressLine() { EraseProgress(); }

void ProgressLine::Show(absl::string_view text) {
  if (!width_ || absl::Now() < next_update_) return;
  next_update_ = absl::Now() + absl::Milliseconds(80);
  WriteToStderr(absl::StrCat(kEraseLine, FitToWidth(EscapeControls(text), *width_ - 1)));
  progress_on_screen = true;
}

void ProgressLine::ShowBytes(absl::string_view verb, uint64_t done, uint64_t total,
                             absl::string_view path) {
  const uint64_t percent = total == 0 ? 0 : std::min(done, total) * 100 / total;
  Show(absl::StrCat(verb, " ", percent, "% (", FormatBytes(done), " of ", FormatBytes(total), ") ",
                    FileNameOf(path)));
}

}  // namespace tracectl
