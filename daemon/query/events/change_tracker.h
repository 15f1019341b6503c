#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "daemon/query/filter/timeline_extent.h"
#include "daemon/store/snapshot.h"
#include "tracectl/v1/sources.pb.h"

namespace tracectl {

// Tells one subscriber what differs between the snapshots that it is shown. It keeps no segment
// alive.
class ChangeTracker {
 public:
  explicit ChangeTracker(v1::Filter filter) : filter_(std::move(filter)) {}

  // Returns nothing if the selected runs are as they were at the last call. The cost follows the
  // size of `snapshot`, which need not be whole.
  std::optional<v1::Change> Next(const Snapshot& snapshot);

 private:
  struct Seen {
    std::weak_ptr<const Source> source;
    std::shared_ptr<const Layout> layout;
    size_t shape = 0;
    Extent extent;
    bool relative_clock = false;
  };

  // Returns whether the source's listing has changed.
  bool Update(const std::shared_ptr<const Source>& source, Seen& seen);
  void Forget(uint64_t id);
  v1::Change Describe();

  const v1::Filter filter_;
  bool first_ = true;
  absl::flat_hash_map<uint64_t, Seen> seen_;
  // Of all that are seen. Unset if one has shrunk or gone, so that it must be added up again.
  std::optional<TimelineExtent> extent_;
  absl::flat_hash_set<uint64_t> live_;
  std::map<uint64_t, v1::Progress> loading_;
};

// Adds the bytes of `part` to `sum`, and names its file.
void AddProgress(const v1::Progress& part, v1::Progress* sum);

// Whether `known` was made from `source`.
inline bool IsSameSource(const std::weak_ptr<const Source>& known,
                         const std::shared_ptr<const Source>& source) {
  return !known.owner_before(source) && !source.owner_before(known);
}

}  // namespace tracectl
