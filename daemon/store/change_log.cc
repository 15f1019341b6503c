#include "daemon/store/change_log.h"

#include <algorithm>
#include <utility>

namespace tracectl {

void ChangeLog::NoteChange(uint64_t id) {
  ids_by_version_.erase(std::exchange(versions_by_id_[id], ++version_));
  ids_by_version_.emplace(version_, id);
}

void ChangeLog::NoteRemoval(uint64_t id) {
  if (const auto known = versions_by_id_.extract(id)) ids_by_version_.erase(known.mapped());
  last_removal_ = ++version_;
}

std::optional<std::vector<uint64_t>> ChangeLog::Since(uint64_t version) const {
  if (version < last_removal_) return std::nullopt;
  std::vector<uint64_t> ids;
  for (auto it = ids_by_version_.upper_bound(version); it != ids_by_version_.end(); ++it) {
    ids.push_back(it->second);
  }
  std::ranges::sort(ids);
  return ids;
}

}  // namespace tracectl
