#include "clients/cli/output_buffer.h"

#include <unistd.h>

#include "present/display_text.h"
#include "util/system/file.h"

namespace tracectl {

OutputBuffer::OutputBuffer(int fd) : fd_(fd), is_terminal_(isatty(fd) != 0) {}

absl::Status OutputBuffer::Flush() {
  if (is_terminal_) text_ = EscapeControlsInLines(text_);
  absl::Status status = WriteAll(fd_, text_, "cannot write the output");
  text_.clear();
  return status;
}

}  // namespace tracectl
