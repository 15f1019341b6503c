#include "daemon/formats/log/text/plain_text.h"

#include <algorithm>

#include "absl/strings/match.h"

namespace tracectl {
namespace {

constexpr char kEscapeByte = '\x1b';

// The length of the escape sequence (ECMA-48) that `text` starts with. It never spans lines.
size_t EscapeLength(absl::string_view text) {
  size_t at = 1;
  const auto skip_one = [&](unsigned char low, unsigned char high) {
    const bool fits = at < text.size() && static_cast<unsigned char>(text[at]) >= low &&
                      static_cast<unsigned char>(text[at]) <= high;
    at += fits;
    return fits;
  };
  const auto skip_all = [&](unsigned char low, unsigned char high) {
    while (skip_one(low, high)) continue;
  };
  if (skip_one(']', ']')) {  // A title or a link, up to BEL or the next escape.
    skip_all(' ', 0xFF);
    skip_one('\a', '\a');
  } else if (skip_one('[', '[')) {
    skip_all(' ', '?');
    skip_one('@', '~');
  } else {
    skip_all(' ', '/');
    skip_one('0', '~');
  }
  return at;
}

}  // namespace

void PlainText::Assign(absl::string_view bytes) {
  text_ = bytes;
  buffer_.clear();
  lone_crs_ = 0;
  nul_runs_.clear();
  // Three searches for one byte each are far faster than one search for any of three.
  size_t escape = bytes.find(kEscapeByte);
  size_t cr = bytes.find('\r');
  size_t nul = bytes.find('\0');
  size_t at = 0;
  for (size_t next = 0; (next = std::min({escape, cr, nul})) != absl::string_view::npos;) {
    buffer_.append(bytes.data() + at, next - at);
    if (next == escape) {
      at = next + EscapeLength(bytes.substr(next));
      escape = bytes.find(kEscapeByte, at);
    } else if (next == cr) {
      at = next + 1;
      if (!absl::StartsWith(bytes.substr(at), "\n")) {
        buffer_.push_back('\n');
        ++lone_crs_;
      }
      cr = bytes.find('\r', at);
    } else {
      at = std::min(bytes.find_first_not_of('\0', next), bytes.size());
      nul_runs_.push_back({buffer_.size(), at - next});
      buffer_.push_back('\n');
      nul = bytes.find('\0', at);
    }
  }
  if (at > 0) text_ = buffer_.append(bytes.data() + at, bytes.size() - at);
}

size_t FindLineStart(absl::string_view bytes, uint64_t line) {
  size_t at = 0;
  for (; line > 0 && at < bytes.size(); ++at) {
    line -= bytes[at] == '\n' || (bytes[at] == '\r' && bytes.substr(at + 1, 1) != "\n");
  }
  return at;
}

}  // namespace tracectl
