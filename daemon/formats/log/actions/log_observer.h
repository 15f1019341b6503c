#pragma once

#include <cstdint>

#include "absl/strings/string_view.h"
#include "daemon/model/diagnostics.h"

namespace tracectl {

// Hears about single lines, for the commands that explain to a user what the rules did.
class LogObserver {
 public:
  virtual ~LogObserver() = default;

  // The events that follow come from this rule, an index into CompiledRules::rules.
  virtual void OnRule(uint32_t /*rule*/, uint64_t /*line*/, absl::string_view /*text*/) {}
  // `subject` is what it happened to, such as "forward (id 7)", or empty.
  virtual void OnProblem(const DiagnosticKind& kind, uint64_t line, absl::string_view subject) = 0;
};

}  // namespace tracectl
