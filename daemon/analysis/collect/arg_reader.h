#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "daemon/query/events/flows.h"
#include "daemon/store/segment/detail_reader.h"

namespace tracectl {

// Reads the args and the log lines of events. Not thread-safe.
class ArgReader {
 public:
  ArgReader();
  ~ArgReader();

  // A string, or any other value as it is written. Unset if there is none, or the args are damaged.
  std::optional<std::string> Text(const FoundEvent& event, absl::string_view key);
  // Also from a string, which is what a log rule captures.
  std::optional<int64_t> Integer(const FoundEvent& event, absl::string_view key);

  std::vector<std::string> Lines(const FoundEvent& event);

 private:
  struct Parser;

  DetailReader details_;
  const std::unique_ptr<Parser> parser_;
};

}  // namespace tracectl
