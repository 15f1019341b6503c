#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"

namespace tracectl {

// A log's bytes without terminal escapes, and with one LF for each CR, CRLF or run of NULs.
class PlainText {
 public:
  // Most logs are plain already, and then text() is `bytes` itself.
  void Assign(absl::string_view bytes);

  absl::string_view text() const { return text_; }

  // How many CRs had no LF after them.
  uint32_t lone_crs() const { return lone_crs_; }

  // A run of NULs parts two records, but does not count as the end of a line.
  struct NulRun {
    size_t at;  // Of its LF in text().
    size_t length;
  };
  const std::vector<NulRun>& nul_runs() const { return nul_runs_; }

 private:
  absl::string_view text_;
  std::string buffer_;
  uint32_t lone_crs_ = 0;
  std::vector<NulRun> nul_runs_;
};

// Where in `bytes` a line starts, counting lines from 0.
size_t FindLineStart(absl::string_view bytes, uint64_t line);

}  // namespace tracectl
