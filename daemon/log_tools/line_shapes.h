#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/string_view.h"
#include "daemon/formats/log/rules/line_scanner.h"
#include "tracectl/v1/log_service.pb.h"

namespace tracectl {

v1::LogLine DescribeLine(absl::string_view path, uint64_t number, absl::string_view text);

// Counts lines by shape, in bounded memory: rare shapes are forgotten once there are many. A shape
// is the start of a line without its launcher's prefixes, with # for each number and PATH for each
// path, and with no padding: "step 12 took 0.5 s" gives "step # took # s".
class LineShapeCounter {
 public:
  void Add(absl::string_view path, uint64_t number, const Record& record);

  // The commonest first.
  std::vector<v1::LineShape> Top(size_t count) const;

 private:
  absl::flat_hash_map<std::string, v1::LineShape> shapes_;
};

}  // namespace tracectl
