#pragma once

#include <cstdint>
#include <optional>

#include "absl/strings/string_view.h"
#include "daemon/formats/log/log_state.pb.h"
#include "daemon/formats/log/rules/expression.h"

namespace tracectl {

// What the names in a rule stand for while it works on one line. It serves as a SymbolLookup.
struct LineScope {
  RuleValue operator()(Symbol symbol) const;
  void Assign(uint32_t index, const RuleValue& value) const;

  const absl::string_view* match_groups = nullptr;
  const absl::string_view* each_groups = nullptr;
  log_state::Memory* memory = nullptr;
  bool timed = false;
  bool in_traceback = false;
  bool failed = false;  // An earlier rule has taken the line for a failure.
  std::optional<int64_t> steps;
};

}  // namespace tracectl
