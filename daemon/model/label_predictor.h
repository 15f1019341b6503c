#pragma once

#include <cstdint>
#include <vector>

#include "daemon/model/label_table.h"

namespace tracectl {

// Interns one sequence of labels, always into the same table. Programs repeat themselves, so it
// first tries the label that followed the last one before, which mostly spares it the hashing.
class LabelPredictor {
 public:
  [[gnu::always_inline]] uint32_t Intern(const Label& label, LabelTable& table) {
    const Successor& next = successors_[last_];
    return last_ = next.index != kNone && next.label == label ? next.index : Learn(label, table);
  }

 private:
  static constexpr uint32_t kNone = UINT32_MAX;
  struct Successor {
    Label label;
    uint32_t index = kNone;
  };

  [[gnu::noinline]] uint32_t Learn(Label label, LabelTable& table) {
    const uint32_t index = table.Intern(label);
    successors_[last_] = {table[index], index};
    if (index >= successors_.size()) successors_.resize(index + 1);
    return index;
  }

  std::vector<Successor> successors_ = std::vector<Successor>(1);
  uint32_t last_ = 0;
};

}  // namespace tracectl
