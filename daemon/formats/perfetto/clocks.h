#pragma once

#include <cstdint>
#include <optional>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/string_view.h"

namespace tracectl::perfetto {

// Where a packet comes from.
struct Writer {
  uint32_t machine = 0;
  uint32_t sequence = 0;
};

// Puts the times of all clocks on one line: that of the first clock to appear. Snapshots tie the
// others to it, and one that none has tied is taken to agree with it.
class Clocks {
 public:
  // Throws if the ClockSnapshot is damaged.
  void AddSnapshot(Writer writer, absl::string_view snapshot);

  // Advances an incremental clock. Unset if the time is out of range, or if the clock is the
  // sequence's own and has had no snapshot.
  std::optional<int64_t> Convert(Writer writer, uint32_t clock_id, uint64_t timestamp);

  // What makes times on that line count from the epoch; 0 if nothing tells.
  int64_t BaseNs() const;

  size_t size() const { return clocks_.size(); }

 private:
  using Key = std::pair<uint64_t, uint32_t>;
  struct Clock {
    int64_t offset_ns = 0;
    int64_t unit_ns = 1;
    std::optional<uint64_t> last;  // Only if it is incremental.
  };

  static Key KeyOf(Writer writer, uint32_t clock_id);

  absl::flat_hash_map<Key, Clock> clocks_;
};

}  // namespace tracectl::perfetto
