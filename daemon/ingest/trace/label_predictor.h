#pragma once

#include <cstdint>
#include <vector>

#include "daemon/model/label_table.h"

namespace tracectl {

// Interns one sequence of labels, always into the same table. Programs repeat themselves, so it
// first tries the label that followed the last one before, which mostly spares it the hashing.
class LabelPredictor {
 public:
  uint32_t Intern(Label label, LabelTable& table) {
    if (last_ >= successors_.size()) successors_.resize(last_ + 1);
    Successor& next = successors_[last_];
    if (next.index == kNone || next.label != label) {
      next.index = table.Intern(label);
      next.label = table[next.index];
    }
    return last_ = next.index;
  }

 private:
  static constexpr uint32_t kNone = UINT32_MAX;
  struct Successor {
    Label label;
    uint32_t index = kNone;
  };

  std::vector<Successor> successors_;
  uint32_t last_ = 0;
};

}  // namespace tracectl
