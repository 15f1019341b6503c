#pragma once

#include <cstdint>
#include <optional>

#include "absl/strings/string_view.h"

namespace tracectl {

// Whole lines of a log, none of them too long.
struct LinePiece {
  absl::string_view bytes;
  uint64_t offset = 0;       // Of `bytes` in their file.
  uint64_t split_crlfs = 0;  // Before it; see LineCutter.
  // A line that is too long starts at `offset`. It will come as an empty line.
  bool skips_long_line = false;
};

// Cuts a file's bytes, however they arrive, into pieces that can be scanned apart from each other.
struct LineCutter {
  // Removes the next piece from the front of `bytes`. Gives nothing once all that is left is the
  // start of a line; if the file ends with `bytes`, that is a piece too.
  std::optional<LinePiece> Next(absl::string_view* bytes, bool file_ends);

  uint64_t offset = 0;
  bool after_cr = false;  // So a LF would belong to the line before.
  bool in_long_line = false;
  uint64_t split_crlfs = 0;  // How many LFs are in no piece, because one ended with their CR.
};

}  // namespace tracectl
