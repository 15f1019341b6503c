#include "daemon/model/label_table.h"

namespace tracectl {

uint32_t LabelTable::Intern(Label label) {
  if (const auto known = indexes_.find(label); known != indexes_.end()) return known->second;
  const uint32_t index = size();
  labels_.push_back({std::string(label.name), std::string(label.category), label.role});
  indexes_.emplace((*this)[index], index);
  return index;
}

std::optional<uint32_t> LabelTable::Find(Label label) const {
  const auto known = indexes_.find(label);
  return known == indexes_.end() ? std::nullopt : std::optional(known->second);
}

}  // namespace tracectl
