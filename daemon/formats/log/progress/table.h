#pragma once

#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "daemon/formats/log/log_state.pb.h"
#include "daemon/formats/log/progress/figures.h"
#include "daemon/formats/log/progress/vocabulary.h"

namespace tracectl {

// Reads rows of numbers under a header that names a step or an epoch, and a loss. A row is spelt
// out with its labels, "Epoch=3, Loss=0.5", and can then be read as any other line.
class ProgressTable {
 public:
  explicit ProgressTable(log_state::Table* state) : state_(*state) {}

  // Makes `line`, which has no numbers, the header of the rows that follow, if it is one.
  void ReadHeader(absl::string_view line, Glossary& glossary);
  // Empty unless `line` fits the header. The result lasts until the next call.
  absl::string_view SpellOut(absl::string_view line);

 private:
  log_state::Table& state_;
  std::vector<absl::string_view> cells_;
  std::string spelt_;
};

}  // namespace tracectl
