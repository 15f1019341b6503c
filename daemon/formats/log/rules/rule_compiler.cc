#include "daemon/formats/log/rules/rule_compiler.h"

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "daemon/formats/syntax/yaml_mapping.h"
#include "util/status_macros.h"
#include "util/text/json_text.h"

namespace tracectl {
namespace {

struct VerbSyntax {
  absl::string_view key;
  Verb verb;
  absl::string_view required;
  absl::string_view optional;  // Besides `if`. `each` is first, since the others use its groups.
};

constexpr VerbSyntax kVerbs[] = {
    {"begin", Verb::kBegin, "", "id args fields track category role once"},
    {"end", Verb::kEnd, "", "id seconds args fields once"},
    {"slice", Verb::kSlice, "", "each seconds at_step args fields track category role once"},
    {"instant", Verb::kInstant, "", "each at_step args fields track category role once"},
    {"counter", Verb::kCounter, "value", "each at_step args category role once"},
    {"step", Verb::kStep, "", "seconds back_to_back args fields track category"},
    {"start_steps", Verb::kStartSteps, "", ""},
    {"allocate", Verb::kAllocate, "id value", ""},
    {"free", Verb::kFree, "id", ""},
    {"set", Verb::kSet, "", "each"},
    {"traceback", Verb::kTraceback, "", ""},
    {"frame", Verb::kFrame, "", ""},
    {"outer_frame", Verb::kOuterFrame, "", ""},
};

// Analyses look for most roles in only one kind of event.
absl::Status CheckRoleSuitsVerb(Role role, Verb verb, const YAML::Node& node) {
  if (role == Role::kNone || (role == Role::kPause && verb == Verb::kInstant)) {
    return absl::OkStatus();
  }
  const auto need = [&](bool suits, absl::string_view verbs) {
    return suits ? absl::OkStatus()
                 : YamlError(node, absl::StrCat("this verb cannot give the role '", RoleName(role),
                                                "'; use ", verbs));
  };
  if (role == Role::kLoss || role == Role::kGradientNorm) {
    return need(verb == Verb::kCounter, "'counter'");
  }
  if (IsFailure(role) || role == Role::kStart || role == Role::kFinished ||
      role == Role::kAddress || role == Role::kCollectiveStatus) {
    return need(verb == Verb::kInstant, "'instant'");
  }
  return need(verb == Verb::kBegin || verb == Verb::kSlice, "'begin' or 'slice'");
}

class RuleCompiler {
 public:
  explicit RuleCompiler(CompiledRules* rules) : rules_(*rules), file_(rules->files.back()) {}

  absl::Status CompileAll(const YAML::Node& list) {
    if (!list.IsSequence()) {
      return YamlError(list, "expected a list of rules, each starting with '- match:'");
    }
    for (const YAML::Node& rule : list) RETURN_IF_ERROR(CompileRule(rule));
    // A variable may be used above the rule that sets it, so only now is a typo certain.
    for (const Variable& variable : variables_) {
      if (variable.assigned) continue;
      return YamlError(variable.first_use,
                       absl::StrCat("'", variable.name, "' is unknown; capture it with (?P<",
                                    variable.name, ">...), `set` it, or put text in \"quotes\""));
    }
    return absl::OkStatus();
  }

 private:
  struct Variable {
    std::string name;
    YAML::Mark first_use;
    bool assigned = false;
  };

  absl::Status CompileRule(const YAML::Node& node) {
    ASSIGN_OR_RETURN(YamlMapping keys, YamlMapping::Of(node, "a rule"));
    ASSIGN_OR_RETURN(const YAML::Node source, keys.Require("match"));
    ASSIGN_OR_RETURN(const Pattern pattern, YamlPattern(source));
    rules_.rules.push_back({.pattern = pattern,
                            .file = static_cast<uint32_t>(rules_.files.size() - 1),
                            .line = source.Mark().line + 1});
    each_.reset();
    RETURN_IF_ERROR(ReadTime(keys));
    RETURN_IF_ERROR(ReadProcess(keys));
    if (const std::optional<YAML::Node> after_frame = keys.Get("after_frame")) {
      ASSIGN_OR_RETURN(rule().after_frame, YamlBoolean(*after_frame));
      if (rule().after_frame) rules_.after_frame.push_back(rules_.rules.size() - 1);
    }

    const std::optional<YAML::Node> actions = keys.Get("do");
    const VerbSyntax* verb = actions ? nullptr : FindVerb(keys);
    // Beside `each`, the condition is about one field. Otherwise it decides whether the rule
    // matched.
    const bool is_per_field = verb && absl::StrContains(verb->optional, "each") && keys.Get("each");
    if (!is_per_field) RETURN_IF_ERROR(Read(keys.Get("if"), &rule().condition));
    if (verb) return CompileAction(keys, *verb, /*owns_condition=*/is_per_field);
    RETURN_IF_ERROR(keys.CheckKeys());
    if (actions) return CompileActions(*actions);
    rule().label = rule().time_group ? "time" : "process";
    if (keys.Get("time") || keys.Get("process")) return absl::OkStatus();
    return YamlError(node, "the rule does nothing; add a verb such as 'instant: NAME'");
  }

  absl::Status CompileActions(const YAML::Node& list) {
    if (!list.IsSequence()) return YamlError(list, "expected a list, each item starting with '- '");
    for (const YAML::Node& node : list) {
      ASSIGN_OR_RETURN(YamlMapping keys, YamlMapping::Of(node, "an action"));
      const VerbSyntax* verb = FindVerb(keys);
      if (!verb) {
        const auto key_of = [](std::string* out, const VerbSyntax& v) {
          absl::StrAppend(out, v.key);
        };
        return YamlError(node, absl::StrCat("the action has no verb; add one of ",
                                            absl::StrJoin(kVerbs, ", ", key_of)));
      }
      RETURN_IF_ERROR(CompileAction(keys, *verb, /*owns_condition=*/true));
    }
    return absl::OkStatus();
  }

  // Actions that share a pattern share its search.
  uint32_t AddFieldPattern(const Pattern& pattern) {
    std::vector<Pattern>& patterns = rule().field_patterns;
    const size_t index =
        std::ranges::find(patterns, pattern.source(), &Pattern::source) - patterns.begin();
    if (index == patterns.size()) patterns.push_back(pattern);
    return index;
  }

  // Asks for no other verb once it has one, so that a second is an unknown key.
  static const VerbSyntax* FindVerb(YamlMapping& keys) {
    for (const YamlMapping::Entry& entry : keys.entries()) {
      const VerbSyntax* verb = std::ranges::find(kVerbs, entry.name, &VerbSyntax::key);
      if (verb != std::end(kVerbs) && keys.Get(verb->key)) return verb;
    }
    for (const VerbSyntax& verb : kVerbs) keys.Get(verb.key);
    return nullptr;
  }

  absl::Status ReadTime(YamlMapping& keys) {
    const std::optional<YAML::Node> time = keys.Get("time");
    const std::optional<YAML::Node> since = keys.Get("since");
    const std::optional<YAML::Node> format = keys.Get("time_format");
    rules_.reads_stamps = true;
    if (!time && (since || format)) return keys.Require("time").status();
    if (!time) return absl::OkStatus();
    ASSIGN_OR_RETURN(rule().time_group, YamlGroup(*time, rule().pattern));
    if (since) {
      ASSIGN_OR_RETURN(rule().since_group, YamlGroup(*since, rule().pattern));
    }
    if (!format) return absl::OkStatus();

    ASSIGN_OR_RETURN(const std::string text, YamlText(*format));
    const std::optional<TimeFormat> named = TimeFormat::Named(text);
    if (!named && !absl::StrContains(text, '%')) {
      return YamlError(*format,
                       "unknown time format; use elapsed, a format with '%', or unix, relative or "
                       "monotonic with _s, _ms, _us or _ns");
    }
    const absl::StatusOr<TimeFormat> result = named ? *named : TimeFormat::Strptime(text);
    if (!result.ok()) return YamlError(*format, result.status().message());
    rule().time_format = *result;
    return absl::OkStatus();
  }

  absl::Status ReadProcess(YamlMapping& rule_keys) {
    const std::optional<YAML::Node> node = rule_keys.Get("process");
    if (!node) return absl::OkStatus();
    ASSIGN_OR_RETURN(YamlMapping keys, YamlMapping::Of(*node, "a process"));
    RETURN_IF_ERROR(Read(keys.Get("rank"), &rule().rank));
    RETURN_IF_ERROR(Read(keys.Get("local_rank"), &rule().local_rank));
    RETURN_IF_ERROR(Read(keys.Get("host"), &rule().host));
    RETURN_IF_ERROR(Read(keys.Get("workers"), &rule().workers));
    if (const std::optional<YAML::Node> pid = keys.Get("pid")) {
      Expression expression;
      RETURN_IF_ERROR(Read(pid, &expression));
      rule().pid = TextTemplate(std::move(expression));
    }
    return keys.CheckKeys();
  }

  absl::Status CompileAction(YamlMapping& keys, const VerbSyntax& syntax, bool owns_condition) {
    const bool on_events_track = syntax.verb == Verb::kInstant || syntax.verb == Verb::kCounter;
    Action action = {.verb = syntax.verb,
                     .index = rules_.action_count++,
                     .category = TextTemplate(file_.name),
                     .track = TextTemplate(on_events_track ? "events" : file_.name)};
    if (syntax.verb == Verb::kStep) action.role = Role::kStep;
    each_.reset();
    for (const absl::string_view key : absl::StrSplit(syntax.optional, ' ', absl::SkipEmpty())) {
      if (const auto node = keys.Get(key)) RETURN_IF_ERROR(ReadOption(key, *node, &action));
    }
    for (const absl::string_view key : absl::StrSplit(syntax.required, ' ', absl::SkipEmpty())) {
      ASSIGN_OR_RETURN(const YAML::Node node, keys.Require(key));
      RETURN_IF_ERROR(ReadOption(key, node, &action));
    }
    if (owns_condition) RETURN_IF_ERROR(Read(keys.Get("if"), &action.condition));
    RETURN_IF_ERROR(ReadSubject(syntax, *keys.Get(syntax.key), &action));
    RETURN_IF_ERROR(keys.CheckKeys());
    if (action.verb == Verb::kSlice && action.seconds.empty() &&
        (!rule().since_group || action.each)) {
      return YamlError(keys.node(),
                       "the slice has no length; add 'seconds', or 'since' and 'time'");
    }
    if (action.role && IsFailure(*action.role)) {
      rule().gives_failure = true;
      if (!keys.Get("category")) action.category = TextTemplate("failure");
    }
    rule().gives_frame |= action.verb == Verb::kFrame;
    file_.uses_at_step |= !action.at_step.empty();
    rule().actions.push_back(std::move(action));
    return absl::OkStatus();
  }

  // What follows the verb: a name, a step's number, or assignments.
  absl::Status ReadSubject(const VerbSyntax& syntax, const YAML::Node& node, Action* action) {
    const bool is_step = syntax.verb == Verb::kStep || syntax.verb == Verb::kStartSteps;
    const bool has_name = !is_step && syntax.verb != Verb::kSet;
    absl::StrAppend(&rule().label, rule().label.empty() ? "" : ", ", syntax.key,
                    has_name ? " " : "", has_name ? node.Scalar() : "");
    if (has_name) return Read(node, &action->name);
    action->name = TextTemplate("step");
    if (is_step) return Read(node, &action->value);

    ASSIGN_OR_RETURN(const YamlMapping assignments, YamlMapping::Of(node, "variables"));
    for (const YamlMapping::Entry& entry : assignments.entries()) {
      Assignment assignment = {.variable = FindVariable(entry.name, entry.key.Mark())};
      variables_[assignment.variable].assigned = true;
      if (!entry.value.IsNull()) RETURN_IF_ERROR(Read(entry.value, &assignment.value));
      action->assignments.push_back(std::move(assignment));
    }
    return absl::OkStatus();
  }

  absl::Status ReadOption(absl::string_view key, const YAML::Node& node, Action* action) {
    if (key == "id") return Read(node, &action->id);
    if (key == "value") return Read(node, &action->value);
    if (key == "seconds") return Read(node, &action->seconds);
    if (key == "at_step") return Read(node, &action->at_step);
    if (key == "track") return Read(node, &action->track);
    if (key == "category") return Read(node, &action->category);
    if (key == "once") return Read(node, &action->once.emplace());
    if (key == "args") return ReadArgs(node, action);
    if (key == "back_to_back") {
      ASSIGN_OR_RETURN(action->back_to_back, YamlBoolean(node));
    } else if (key == "role") {
      ASSIGN_OR_RETURN(action->role, YamlRole(node));
      return CheckRoleSuitsVerb(*action->role, action->verb, node);
    } else if (key == "each") {
      ASSIGN_OR_RETURN(each_, YamlPattern(node));
      action->each = AddFieldPattern(*each_);
    } else {
      ASSIGN_OR_RETURN(const Pattern fields, YamlPattern(node));
      action->fields = AddFieldPattern(fields);
      if (fields.group_count() < 3) {
        return YamlError(node, "the pattern needs two groups: one for a name and one for a value");
      }
    }
    return absl::OkStatus();
  }

  // `[a, b]` is short for `{a: a, b: b}`.
  absl::Status ReadArgs(const YAML::Node& node, Action* action) {
    const auto add = [&](const YAML::Node& key, const YAML::Node& value) -> absl::Status {
      ASSIGN_OR_RETURN(const std::string name, YamlText(key));
      RuleArg& arg = action->args.emplace_back();
      AppendJsonString(name, &arg.json_key);
      arg.json_key.push_back(':');
      return Read(value, &arg.value);
    };
    if (node.IsSequence()) {
      for (const YAML::Node& name : node) RETURN_IF_ERROR(add(name, name));
      return absl::OkStatus();
    }
    ASSIGN_OR_RETURN(const YamlMapping args, YamlMapping::Of(node, "args"));
    for (const auto& entry : args.entries()) RETURN_IF_ERROR(add(entry.key, entry.value));
    return absl::OkStatus();
  }

  // Reads an Expression or a TextTemplate, if there is one.
  template <typename Formula>
  absl::Status Read(const std::optional<YAML::Node>& node, Formula* formula) {
    if (!node) return absl::OkStatus();
    ASSIGN_OR_RETURN(const std::string source, YamlText(*node));
    size_t offset = 0;
    absl::StatusOr<Formula> parsed = Formula::Parse(
        source, [&](const std::string& name) { return Resolve(name, node->Mark()); }, &offset);
    if (!parsed.ok()) return YamlError(*node, parsed.status().message(), offset);
    *formula = *std::move(parsed);
    return absl::OkStatus();
  }

  Symbol Resolve(const std::string& name, const YAML::Mark& mark) {
    if (const std::optional<int> group = each_ ? each_->FindGroup(name) : std::nullopt) {
      return {Symbol::Kind::kEachGroup, static_cast<uint32_t>(*group)};
    }
    if (const std::optional<int> group = rule().pattern.FindGroup(name)) {
      return {Symbol::Kind::kMatchGroup, static_cast<uint32_t>(*group)};
    }
    if (name == "timed") return {Symbol::Kind::kTimed};
    if (name == "in_traceback") return {Symbol::Kind::kInTraceback};
    if (name == "failed") return {Symbol::Kind::kFailed};
    if (name == "steps") return {Symbol::Kind::kSteps};
    return {Symbol::Kind::kVariable, FindVariable(name, mark)};
  }

  uint32_t FindVariable(const std::string& name, const YAML::Mark& mark) {
    const auto [entry, is_new] = variable_by_name_.try_emplace(name, variables_.size());
    if (is_new) variables_.push_back({name, mark});
    return entry->second;
  }

  Rule& rule() { return rules_.rules.back(); }

  CompiledRules& rules_;
  RuleFile& file_;
  std::optional<Pattern> each_;  // Of the action being compiled.
  std::vector<Variable> variables_;
  absl::flat_hash_map<std::string, uint32_t> variable_by_name_;
};

}  // namespace

absl::Status CompileRuleList(const YAML::Node& list, CompiledRules* rules) {
  return RuleCompiler(rules).CompileAll(list);
}

}  // namespace tracectl
