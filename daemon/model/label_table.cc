#include "daemon/model/label_table.h"

namespace tracectl {

uint32_t LabelTable::Intern(Label label) {
  if (const auto known = indexes_.find(label); known != indexes_.end()) return known->second;
  const uint32_t index = size();
  labels_.emplace_back(label.name, label.category);
  indexes_.emplace((*this)[index], index);
  return index;
}

}  // namespace tracectl
