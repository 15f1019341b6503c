#include "daemon/formats/log/secrets.h"

#include <set>
#include <utility>
#include <vector>

#include "daemon/formats/log/rules/compiled_rules.h"
#include "daemon/formats/log/rules/rule_set.h"
#include "util/text/utf8.h"

namespace tracectl {

std::string MaskSecrets(absl::string_view text) {
  static const RuleSet presets = RuleSet::Presets();
  const CompiledRules& rules = presets.compiled();
  std::string result = ToValidUtf8(text);
  std::vector<LiteralIndex::Hit> hits;
  rules.literals().Search(result, &hits);
  std::set<uint32_t> found;
  for (const LiteralIndex::Hit& hit : hits) {
    for (const uint32_t regex : rules.literals().RegexesOf(hit)) found.insert(regex);
  }
  found.insert(rules.literals().unindexed().begin(), rules.literals().unindexed().end());
  for (const uint32_t regex : found) {
    if (regex < rules.first_secret()) continue;
    if (auto masked = rules.secrets[regex - rules.first_secret()].Mask({result})) {
      result = *std::move(masked);
    }
  }
  return result;
}

}  // namespace tracectl
