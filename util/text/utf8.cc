#include "util/text/utf8.h"

#include <utf8proc.h>

#include <cstdlib>

#include "absl/cleanup/cleanup.h"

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

std::string FoldCase(absl::string_view text) {
  utf8proc_uint8_t* folded = nullptr;
  const utf8proc_ssize_t size = utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                                             text.size(), &folded, UTF8PROC_CASEFOLD);
  const absl::Cleanup release = [&] { std::free(folded); };
  return size > 0 ? std::string(reinterpret_cast<const char*>(folded), size) : std::string(text);
}

absl::string_view Utf8Prefix(absl::string_view text, size_t max_bytes) {
  if (text.size() <= max_bytes) return text;
  while (max_bytes > 0 && (text[max_bytes] & 0xC0) == 0x80) --max_bytes;
  return text.substr(0, max_bytes);
}

}  // namespace tracectl
