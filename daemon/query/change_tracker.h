#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "daemon/store/snapshot.h"
#include "tracectl/v1/sources.pb.h"

namespace tracectl {

// Tells one subscriber what differs between the snapshots that it is shown. It keeps no segment
// alive.
class ChangeTracker {
 public:
  explicit ChangeTracker(v1::Filter filter) : filter_(std::move(filter)) {}

  // Returns nothing if the selected runs are as they were at the last call.
  std::optional<v1::Change> Next(const Snapshot& snapshot);

 private:
  struct Seen {
    std::weak_ptr<const Source> source;
    std::shared_ptr<const Layout> layout;
    size_t shape = 0;
  };

  const v1::Filter filter_;
  bool first_ = true;
  absl::flat_hash_map<uint64_t, Seen> seen_;
};

// Whether `known` was made from `source`.
inline bool IsSameSource(const std::weak_ptr<const Source>& known,
                         const std::shared_ptr<const Source>& source) {
  return !known.owner_before(source) && !source.owner_before(known);
}

}  // namespace tracectl
