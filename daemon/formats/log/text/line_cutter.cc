#include "daemon/formats/log/text/line_cutter.h"

#include <algorithm>

#include "daemon/formats/log/text/log_limits.h"

namespace tracectl {
namespace {

// Scanning makes several passes over a piece, so it should fit a core's cache.
constexpr size_t kPieceBytes = 64 << 10;

bool EndsRecord(char c) { return c == '\n' || c == '\r' || c == '\0'; }

size_t WholeLinesLength(absl::string_view bytes) {
  return bytes.rend() - std::find_if(bytes.rbegin(), bytes.rend(), EndsRecord);
}

}  // namespace

std::optional<LinePiece> LineCutter::Next(absl::string_view* bytes, bool file_ends) {
  const auto take = [&](size_t length) {
    const LinePiece piece = {
        .bytes = bytes->substr(0, length), .offset = offset, .split_crlfs = split_crlfs};
    bytes->remove_prefix(length);
    offset += length;
    if (length > 0) after_cr = piece.bytes.back() == '\r';
    return piece;
  };
  if (in_long_line) {
    take(std::ranges::find_if(*bytes, EndsRecord) - bytes->begin());
    in_long_line = bytes->empty();
  }
  if (after_cr && !bytes->empty() && bytes->front() == '\n') {
    take(1);
    ++split_crlfs;
  }
  if (bytes->empty()) return std::nullopt;

  size_t length = WholeLinesLength(bytes->substr(0, kPieceBytes));
  if (length == 0) length = WholeLinesLength(bytes->substr(0, kMaxLogLineBytes + 1));
  if (length > 0) return take(length);
  if (bytes->size() <= kMaxLogLineBytes) {
    return file_ends ? std::optional(take(bytes->size())) : std::nullopt;
  }
  in_long_line = true;
  return LinePiece{.offset = offset, .skips_long_line = true};
}

}  // namespace tracectl
