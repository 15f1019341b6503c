#include "daemon/formats/log/rules/rule_set.h"

#include <string>

#include "absl/strings/str_cat.h"
#include "daemon/formats/log/rules/compiled_rules.h"
#include "daemon/formats/log/rules/presets.h"
#include "gmock/gmock.h"
#include "tests/formats/log/parsed_log.h"

namespace tracectl {
namespace {

using testing::ElementsAre;
using testing::StartsWith;

TEST(RuleSetTest, ErrorsGiveTheLineAndColumn) {
  const std::pair<const char*, const char*> cases[] = {
      {"", "1:1: expected a rule file"},
      {"rules:\n\t- match: a", "2:2: bad YAML: illegal block entry; indent with spaces, not tabs"},
      {"a: 1", "1:1: the file has no rules"},
      {"rules:\n  - match: \"\\d\"",
       "2:15: bad YAML: unknown escape character: d; put patterns in"},
      {"rules:\n  - match: 'ab[c'\n    instant: x", "2:17: bad regular expression"},
      {"rules:\n  - match: a\n    instnat: x",
       "3:5: 'instnat' means nothing in a rule; use one of"},
      {"rules:\n  - {match: a, instant: x, slice: y}", "2:28: 'slice' means nothing"},
      {"rules:\n  - {match: a}", "2:5: the rule does nothing"},
      {"rules:\n  - {match: a, counter: x}", "2:5: a rule needs 'value'"},
      {"rules:\n  - {match: a, slice: x}", "2:5: the slice has no length"},
      {"rules:\n  - {match: a, counter: x, value: los}", "2:35: 'los' is unknown"},
      {"rules:\n  - {match: a, counter: x, value: 1 + * 2}", "2:39: expected a name, a number"},
      {"rules:\n  - match: a\n    instant: {x}", "3:14: expected text; put it in single quotes"},
      {"rules:\n  - {match: a, time: t, instant: x}", "2:22: the pattern 'a' has no group t"},
      {"rules:\n  - {match: a, begin: x, role: pauze}", "2:32: there is no role 'pauze'; use one"},
      {"rules:\n  - {match: a, begin: x, role: crash}",
       "2:32: this verb cannot give the role 'crash'; use 'instant'"},
      {"roles: [{name: a}]", "1:9: an entry of `roles` needs 'role'"},
      {"prefixes: ['(?P<rnak>a)']", "1:12: a group means nothing in a prefix"},
      {"secrets: a", "1:10: expected a list"},
      {"presets: [megatorn]", "1:11: there is no preset 'megatorn'"},
      {"rules: &a [*a]", "1:8: the rules nest too deeply"},
      {"trace: {events: []}", "1:17: expected a list of events"},
      {"trace: {timestamp_unit: hours}", "1:25: unknown timestamp_unit 'hours'"},
      {"trace: {timestamp_unit: datetime}", "1:25: datetime needs a format"},
      {"trace: {events: [{name: a, start_pattern: (a)}]}", "1:18: an event needs 'end_pattern'"},
      {"trace: {events: [{name: a, start_pattern: a}]}", "1:43: the pattern captures no time"}};
  for (const auto& [yaml, want] : cases) {
    EXPECT_THAT(std::string(RuleSet::FromYaml(yaml, "f.yaml").status().message()),
                StartsWith(absl::StrCat("f.yaml:", want)));
  }
}

TEST(RuleSetTest, ARoleIsTheRulesElseTheFilesElseTheNames) {
  const ParsedLog log(CompileRulesOrFail(R"(
roles: [{role: pause, name: 快照}]
rules:
  - {match: 'did (?P<n>\d)', step: n}
  - {match: 'took (?P<what>\S+)', slice: '{what}', seconds: 1}
  - {match: go, begin: validate, role: input}
  - {match: stop, end: validate}
  - {match: 'err=(?P<x>\S+)', counter: err, role: loss, value: x}
  - {match: boom, instant: boom, role: crash}
)"),
                      "did 1\ntook 快照\ntook 前向\ntook 快照\ntook backward\ngo\nstop\n"
                      "err=1\nerr=nan\nboom\n");
  EXPECT_THAT(log.roles(),
              ElementsAre("step:step", "快照:pause", "前向:phase", "快照:pause", "backward:wait",
                          "validate:input", "err:loss", "nan_err:divergence", "boom:crash"));
  EXPECT_TRUE(log.parser.layout().processes.at(0).logged);
}

TEST(RuleSetTest, TheDocumentedNamesImplyTheirRoles) {
  const ParsedLog log(CompileRulesOrFail(R"(
rules:
  - {match: 'slice (?P<x>\w+)', slice: '{x}', seconds: 1}
  - {match: 'instant (?P<x>\w+)', instant: '{x}'}
  - {match: 'counter (?P<x>\w+)', counter: '{x}', value: 1}
  - {match: 'failure (?P<x>\w+)', instant: '{x}', category: failure}
)"),
                      "slice step\nslice eval\ninstant checkpoint\ninstant finished\n"
                      "instant nccl_status\ncounter loss\ncounter eval_loss\n"
                      "failure gloo_timeout\nfailure root_cause\nfailure mine\n");
  EXPECT_THAT(log.roles(), ElementsAre("step:step", "eval:pause", "checkpoint:pause",
                                       "finished:finished", "nccl_status:collective_status",
                                       "loss:loss", "eval_loss:", "gloo_timeout:collective_timeout",
                                       "root_cause:worker_exit", "mine:exception"));
}

TEST(RuleSetTest, AFileOfRolesAloneKeepsThePresets) {
  const ParsedLog log(CompileRulesOrFail("roles: [{role: loss, name: ^reward$}]"),
                      "step:1 - val-x:1 - reward:2\n");
  EXPECT_THAT(log.roles(), ElementsAre("val-x:", "reward:loss"));
}

TEST(RuleSetTest, PerfConfigsMayMergeKeysAndHoldOthers) {
  const RuleSet rules = CompileRulesOrFail(R"(
common: &common {start_pattern: '(\d+) go', end_pattern: '(\d+) stop', tid: 3}
trace:
  events:
    - {<<: *common, name: a, tid: 4, id_grup: 1}
)");
  EXPECT_EQ(ParsedLog(rules, "1 go\n").parser.layout().tracks.at(0).tid, "4");
  EXPECT_THAT(rules.compiled().warnings, ElementsAre(StartsWith("test.yaml:5:38: 'id_grup'")));
}

TEST(RuleSetTest, FingerprintIgnoresOnlyCommentsAndLayout) {
  const uint64_t plain = CompileRulesOrFail("rules: [{match: a, instant: b}]").fingerprint();
  EXPECT_EQ(CompileRulesOrFail("# Hi\nrules:\n- match: 'a'\n  instant: b").fingerprint(), plain);
  EXPECT_EQ(CompileRulesOrFail("rules:\r- match: a\r  instant: b\r").fingerprint(), plain);
  EXPECT_NE(CompileRulesOrFail("rules: [{match: a, instant: c}]").fingerprint(), plain);
}

TEST(RuleSetTest, ACopyOfAPresetTakesItsPlace) {
  for (const Preset& preset : AllPresets()) {
    const RuleSet rules = CompileRulesOrFail(absl::StrCat(preset.yaml, "presets: all\n"));
    EXPECT_EQ(rules.compiled().files[0].name, preset.name);
    EXPECT_EQ(rules.compiled().rules.size(), RuleSet::Presets().compiled().rules.size());
  }
}

TEST(RuleSetTest, EveryRuleOfThePresetsSkipsNoise) {
  EXPECT_TRUE(RuleSet::Presets().compiled().literals().unindexed().empty());
}

}  // namespace
}  // namespace tracectl
