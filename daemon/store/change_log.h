#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "absl/container/flat_hash_map.h"

namespace tracectl {

// Numbers the changes to a store, and remembers the last one of each source. Not thread-safe.
class ChangeLog {
 public:
  // Never 0.
  uint64_t version() const { return version_; }

  void NoteChange(uint64_t id);
  void NoteRemoval(uint64_t id);

  // The sources that changed after `version`, sorted. Unset for 0, or if any was removed since.
  std::optional<std::vector<uint64_t>> Since(uint64_t version) const;

 private:
  uint64_t version_ = 1;
  uint64_t last_removal_ = 1;
  std::map<uint64_t, uint64_t> ids_by_version_;
  absl::flat_hash_map<uint64_t, uint64_t> versions_by_id_;
};

}  // namespace tracectl
