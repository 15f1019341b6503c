#include "clients/cli/run/line_stamper.h"

#include <algorithm>

#include "absl/strings/str_cat.h"

namespace tracectl {

std::string LineStamper::Stamp(absl::Time time) {
  return absl::FormatTime("%Y-%m-%dT%H:%M:%E9SZ ", time, absl::UTCTimeZone());
}

std::string LineStamper::Feed(absl::string_view bytes, absl::Time now) {
  const std::string stamp = Stamp(now);
  std::string lines;
  while (!bytes.empty()) {
    if (line_.empty()) stamp_ = stamp;
    const size_t size =
        std::min({bytes.find_first_of("\r\n"), bytes.size(), kMaxLineBytes - line_.size()});
    line_.append(bytes.data(), size);
    bytes.remove_prefix(size);
    if (bytes.empty()) break;
    lines += Flush();
    after_return_ = bytes[0] == '\r';
    if (after_return_ || bytes[0] == '\n') bytes.remove_prefix(1);
  }
  return lines;
}

std::string LineStamper::Flush() {
  std::string stamped = line_.empty() ? "" : absl::StrCat(stamp_, line_, "\n");
  line_.clear();
  return stamped;
}

}  // namespace tracectl
