#include "util/utf8.h"

#include <utf8proc.h>

namespace tracectl {

std::string ToValidUtf8(absl::string_view bytes) {
  const auto* data = reinterpret_cast<const utf8proc_uint8_t*>(bytes.data());
  std::string text;
  size_t copied = 0;
  for (size_t at = 0; at < bytes.size();) {
    utf8proc_int32_t code_point = 0;
    const utf8proc_ssize_t length =
        data[at] < 0x80 ? 1 : utf8proc_iterate(data + at, bytes.size() - at, &code_point);
    if (length > 0) {
      at += length;
      continue;
    }
    text.append(bytes.data() + copied, at - copied).append("\uFFFD");
    copied = ++at;
  }
  text.append(bytes.data() + copied, bytes.size() - copied);
  return text;
}

absl::string_view Utf8Prefix(absl::string_view text, size_t max_bytes) {
  if (text.size() <= max_bytes) return text;
  while (max_bytes > 0 && (text[max_bytes] & 0xC0) == 0x80) --max_bytes;
  return text.substr(0, max_bytes);
}

}  // namespace tracectl
