#include "daemon/formats/log/rules/rule_set.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "daemon/formats/log/rules/compiled_rules.h"
#include "daemon/formats/log/rules/perf_config.h"
#include "daemon/formats/log/rules/presets.h"
#include "daemon/formats/log/rules/rule_compiler.h"
#include "daemon/formats/syntax/yaml_mapping.h"
#include "util/stable_hash.h"
#include "util/status_macros.h"
#include "util/text/utf8.h"

namespace tracectl {
namespace {

constexpr int kMaxYamlDepth = 32;
constexpr size_t kMaxExpandedRuleBytes = 4 * kMaxRuleFileBytes;

// yaml-cpp says what it met, which is seldom what the user did.
absl::string_view YamlRemedy(absl::string_view yaml, const YAML::Exception& error) {
  if (absl::StrContains(error.msg, "escape")) return "put patterns in single quotes, not double";
  if (absl::StrContains(yaml, "\n\t")) return "indent with spaces, not tabs";
  if (absl::StartsWith(yaml, "```")) return "remove the lines of backticks";
  if (absl::StrContains(yaml, ":\u00A0") || absl::StrContains(yaml, "\u3000")) {
    return "replace the no-break or full-width spaces with plain ones";
  }
  return "check the quotes and the indentation";
}

absl::StatusOr<YAML::Node> ParseRuleYaml(absl::string_view yaml) {
  std::string text(yaml);
  // YAML lets a CR end a line, but yaml-cpp does not.
  if (!absl::StrContains(text, '\n')) std::ranges::replace(text, '\r', '\n');
  try {
    return YAML::Load(text);
  } catch (const YAML::Exception& error) {
    return YamlError(error.mark,
                     absl::StrCat("bad YAML: ", error.msg, "; ", YamlRemedy(text, error)));
  }
}

// Spells a document out without its layout. Aliases may refer to themselves or multiply, so this
// is also where the size of what gets compiled is bounded.
absl::Status AppendCanonical(const YAML::Node& node, int depth, std::string* out) {
  if (depth > kMaxYamlDepth || out->size() > kMaxExpandedRuleBytes) {
    return YamlError(node, "the rules nest too deeply or expand too far; use fewer aliases");
  }
  absl::StrAppend(out, "(", node.Type(), " ", node.Scalar().size(), " ", node.Scalar());
  for (const auto& child : node) {
    if (node.IsMap()) RETURN_IF_ERROR(AppendCanonical(child.first, depth + 1, out));
    const YAML::Node& value = node.IsMap() ? child.second : static_cast<const YAML::Node&>(child);
    RETURN_IF_ERROR(AppendCanonical(value, depth + 1, out));
  }
  out->push_back(')');
  return absl::OkStatus();
}

absl::Status ReadFileSettings(YamlMapping& keys, RuleFile* file) {
  if (const std::optional<YAML::Node> name = keys.Get("name")) {
    ASSIGN_OR_RETURN(file->name, YamlText(*name));
    if (file->name.empty()) return YamlError(*name, "the name is empty; give one");
  }
  if (const std::optional<YAML::Node> scope = keys.Get("scope")) {
    file->shared_by_writers = scope->Scalar() == "log";
    if (!file->shared_by_writers && scope->Scalar() != "process") {
      return YamlError(*scope, "unknown scope; use process or log");
    }
  }
  if (const std::optional<YAML::Node> node = keys.Get("rename")) {
    ASSIGN_OR_RETURN(const YamlMapping renames, YamlMapping::Of(*node, "names to replace"));
    for (const YamlMapping::Entry& entry : renames.entries()) {
      ASSIGN_OR_RETURN(file->renames[entry.name], YamlText(entry.value));
    }
  }
  return absl::OkStatus();
}

template <typename T>
absl::Status AppendPatterns(const std::optional<YAML::Node>& list,
                            absl::StatusOr<T> (*parse)(const YAML::Node&), std::vector<T>* out) {
  if (!list) return absl::OkStatus();
  if (!list->IsSequence()) return YamlError(*list, "expected a list, each item starting with '- '");
  for (const YAML::Node& node : *list) {
    ASSIGN_OR_RETURN(T parsed, parse(node));
    out->push_back(std::move(parsed));
  }
  return absl::OkStatus();
}

// The first file that has one gives it.
absl::Status CompileProgress(const YAML::Node& section, CompiledRules* rules) {
  if (rules->progress) return absl::OkStatus();
  ASSIGN_OR_RETURN(Vocabulary vocabulary, Vocabulary::Parse(section));
  rules->rules.push_back({.pattern = vocabulary.cues(),
                          .file = static_cast<uint32_t>(rules->files.size() - 1),
                          .line = section.Mark().line + 1,
                          .label = "progress"});
  rules->progress = {static_cast<uint32_t>(rules->rules.size() - 1), std::move(vocabulary)};
  rules->reads_stamps = true;
  return absl::OkStatus();
}

absl::Status CompileRuleFile(absl::string_view yaml, CompiledRules* rules);

absl::Status CompilePreset(const Preset& preset, CompiledRules* rules) {
  // A user's edited copy of a preset takes its place.
  if (std::ranges::count(rules->files, preset.name, &RuleFile::name) > 0) return absl::OkStatus();
  return CompileRuleFile(preset.yaml, rules);
}

absl::Status CompileNamedPresets(const YAML::Node& node, CompiledRules* rules) {
  if (node.IsSequence()) {
    for (const YAML::Node& name : node) RETURN_IF_ERROR(CompileNamedPresets(name, rules));
    return absl::OkStatus();
  }
  if (node.Scalar() == "all") {
    for (const Preset& preset : AllPresets()) RETURN_IF_ERROR(CompilePreset(preset, rules));
    return absl::OkStatus();
  }
  const absl::StatusOr<Preset> preset = FindPreset(node.Scalar());
  return preset.ok() ? CompilePreset(*preset, rules) : YamlError(node, preset.status().message());
}

absl::Status CompileRuleFile(absl::string_view yaml, CompiledRules* rules) {
  ASSIGN_OR_RETURN(const YAML::Node root, ParseRuleYaml(yaml));
  std::string canonical = absl::StrCat(rules->fingerprint);
  RETURN_IF_ERROR(AppendCanonical(root, 0, &canonical));
  rules->fingerprint = StableHash(canonical);

  ASSIGN_OR_RETURN(YamlMapping keys, YamlMapping::Of(root, "a rule file"));
  const std::optional<YAML::Node> list = keys.Get("rules");
  const std::optional<YAML::Node> trace = keys.Get("trace");
  const std::optional<YAML::Node> presets = keys.Get("presets");
  const std::optional<YAML::Node> roles = keys.Get("roles");
  const std::optional<YAML::Node> prefixes = keys.Get("prefixes");
  const std::optional<YAML::Node> secrets = keys.Get("secrets");
  const std::optional<YAML::Node> progress = keys.Get("progress");
  const bool has_rules = list || trace || presets || progress;
  if (!has_rules && !roles && !prefixes && !secrets) {
    return YamlError(root, "the file has no rules; add 'rules:', 'trace:' or 'presets:'");
  }
  RuleFile& file = rules->files.emplace_back(RuleFile{.name = "rules"});
  // perf.py's configs may hold other programs' settings beside their own.
  if (list || !trace) {
    RETURN_IF_ERROR(ReadFileSettings(keys, &file));
    RETURN_IF_ERROR(keys.CheckKeys());
  }
  if (roles) {
    ASSIGN_OR_RETURN(const RoleNames names, RoleNames::Parse(*roles));
    rules->role_names.Append(names);
  }
  RETURN_IF_ERROR(AppendPatterns(prefixes, LauncherPrefixes::Parse, &file.prefixes));
  RETURN_IF_ERROR(AppendPatterns(secrets, SecretPattern::Parse, &rules->secrets));
  if (trace) RETURN_IF_ERROR(CompilePerfConfig(*trace, rules));
  if (list) RETURN_IF_ERROR(CompileRuleList(*list, rules));
  if (progress) RETURN_IF_ERROR(CompileProgress(*progress, rules));
  if (!has_rules && rules->files.size() == 1) return CompileNamedPresets(YAML::Node("all"), rules);
  return presets ? CompileNamedPresets(*presets, rules) : absl::OkStatus();
}

absl::Status CompileUsersFile(absl::string_view yaml, CompiledRules* rules) {
  RETURN_IF_ERROR(CompileRuleFile(yaml, rules));
  for (const absl::string_view always : {"launchers", "secrets"}) {
    RETURN_IF_ERROR(CompilePreset(*FindPreset(always), rules));
  }
  std::vector<Pattern> prefixes;
  const auto add = [&](const RuleFile& file) {
    prefixes.insert(prefixes.end(), file.prefixes.begin(), file.prefixes.end());
  };
  // The user's own may lie outside a launcher's or inside.
  std::ranges::for_each(rules->files, add);
  add(rules->files.front());
  absl::StatusOr<LauncherPrefixes> joined = LauncherPrefixes::Join(prefixes);
  if (!joined.ok()) {
    return YamlError(YAML::Mark(), absl::StrCat("the prefixes cannot be joined into one pattern: ",
                                                joined.status().message(), "; use fewer"));
  }
  rules->prefixes = *std::move(joined);
  return absl::OkStatus();
}

}  // namespace

RuleSet::RuleSet(std::shared_ptr<const CompiledRules> compiled) : compiled_(std::move(compiled)) {}

RuleSet RuleSet::Presets() {
  static const RuleSet& presets = *new RuleSet(FromYaml("presets: all", "built in").value());
  return presets;
}

absl::StatusOr<RuleSet> RuleSet::FromYaml(absl::string_view yaml, absl::string_view path) {
  const auto with_path = [&](absl::string_view message) {
    return absl::StrCat(ToValidUtf8(path), ":", message);
  };
  if (yaml.size() > kMaxRuleFileBytes) {
    return absl::InvalidArgumentError(with_path("1:1: over 1 MiB; is this really a rule file?"));
  }
  auto rules = std::make_shared<CompiledRules>();
  if (const absl::Status status = CompileUsersFile(yaml, rules.get()); !status.ok()) {
    return absl::InvalidArgumentError(with_path(status.message()));
  }
  for (std::string& warning : rules->warnings) warning = with_path(warning);
  return RuleSet(std::move(rules));
}

uint64_t RuleSet::fingerprint() const { return compiled_->fingerprint; }
const RoleNames& RuleSet::role_names() const { return compiled_->role_names; }

}  // namespace tracectl
