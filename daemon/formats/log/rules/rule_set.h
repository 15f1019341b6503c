#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace tracectl {

class RoleNames;
struct CompiledRules;

inline constexpr size_t kMaxRuleFileBytes = 1 << 20;

// Compiled log rules; docs/log-rules.md describes their language. Immutable, cheap to copy, and
// safe to share between threads.
class RuleSet {
 public:
  // All the built-in presets. They are compiled on the first call.
  static RuleSet Presets();

  // Compiles a rule file. An error is INVALID_ARGUMENT and reads "`path`:LINE:COLUMN: cause;
  // remedy".
  static absl::StatusOr<RuleSet> FromYaml(absl::string_view yaml, absl::string_view path);

  // Differs if the rules, or the presets that they use, differ. Comments and layout do not count.
  // The same in every process.
  uint64_t fingerprint() const;

  // The built-in names of roles, after those under the file's `roles`. Lives as long as any copy.
  const RoleNames& role_names() const;

  // For this directory only.
  const CompiledRules& compiled() const { return *compiled_; }

 private:
  explicit RuleSet(std::shared_ptr<const CompiledRules> compiled);

  std::shared_ptr<const CompiledRules> compiled_;
};

}  // namespace tracectl
