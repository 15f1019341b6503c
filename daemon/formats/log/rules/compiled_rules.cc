#include "daemon/formats/log/rules/compiled_rules.h"

namespace tracectl {

const LiteralIndex& CompiledRules::literals() const {
  absl::call_once(indexed_, [&] {
    std::vector<std::string> regexes;
    regexes.reserve(first_secret() + secrets.size());
    // Lines have lost their escapes. A NUL would do too, but Hyperscan refuses it.
    const std::string in_no_line = "\x1b\x1b\x1b\x1b\x1b";
    for (const Rule& rule : rules) {
      regexes.push_back(rule.after_frame ? in_no_line : rule.pattern.source());
    }
    regexes.emplace_back(R"(%\||\?it/s\])");
    for (const SecretPattern& secret : secrets) regexes.push_back(secret.pattern.source());
    literals_.emplace(regexes);
  });
  return *literals_;
}

}  // namespace tracectl
