#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/base/call_once.h"
#include "absl/container/flat_hash_map.h"
#include "daemon/formats/log/progress/vocabulary.h"
#include "daemon/formats/log/rules/expression.h"
#include "daemon/formats/log/text/literal_index.h"
#include "daemon/formats/log/text/secret_pattern.h"
#include "daemon/formats/log/time/time_format.h"
#include "daemon/formats/log/writers/launcher_prefix.h"
#include "daemon/formats/roles/role_names.h"
#include "util/text/pattern.h"

// Rules as the scanner and the interpreter use them. docs/log-rules.md says what each key means.
namespace tracectl {

enum class Verb : uint8_t {
  kBegin,
  kEnd,
  kSlice,
  kInstant,
  kCounter,
  kStep,
  kStartSteps,
  kAllocate,
  kFree,
  kSet,
  kTraceback,
  kFrame,
  kOuterFrame,
};

struct RuleArg {
  std::string json_key;  // With its quotes and colon.
  Expression value;
};

struct Assignment {
  uint32_t variable = 0;
  Expression value;
};

// One thing that a rule does with a line.
struct Action {
  Verb verb = Verb::kSet;
  uint32_t index = 0;  // Among all actions.
  Expression condition;
  std::optional<uint32_t> each;  // Index into its rule's field_patterns, like `fields`.
  std::optional<TextTemplate> once;

  TextTemplate name;
  TextTemplate category;
  std::optional<Role> role;  // If unset, the one that the event's names imply.
  TextTemplate track;
  std::string track_title;  // For a track that is only a number.
  std::vector<RuleArg> args;
  std::optional<uint32_t> fields;  // Group 1 is an arg's name, and group 2 its value.

  Expression value;  // A counter's value, a step's number, or an allocation's size.
  Expression id;
  Expression seconds;
  Expression at_step;
  bool back_to_back = false;
  // As in perf.py, any number of slices with no id may be open at once.
  bool queues_up = false;
  std::vector<Assignment> assignments;
};

struct Rule {
  Pattern pattern;
  uint32_t file = 0;  // Index into CompiledRules::files.
  int line = 0;       // In that file.
  std::string label;  // For people.
  // As in perf.py, a line that starts an event does not also end it.
  bool unless_previous_matched = false;
  // It needs no literal, as it is tried only on the kLinesAfterFrame lines after a frame.
  bool after_frame = false;
  bool gives_frame = false;
  bool gives_failure = false;
  Expression condition;

  std::optional<int> time_group;
  std::optional<int> since_group;
  TimeFormat time_format;

  // Whose events these are, where the line's prefixes do not say.
  Expression rank;
  Expression local_rank;
  Expression host;
  Expression workers;
  TextTemplate pid;

  std::vector<Action> actions;
  // Each is searched for again and again in the part of the line that follows the rule's match.
  std::vector<Pattern> field_patterns;
};

struct RuleFile {
  std::string name;
  bool shared_by_writers = false;  // `scope: log`.
  bool uses_at_step = false;
  absl::flat_hash_map<std::string, std::string> renames;
  std::vector<Pattern> prefixes;
};

// A file's section `progress`.
struct ProgressSection {
  // Stands for it among the rules. Its pattern is the cues, which only the literal index looks for.
  uint32_t rule = 0;
  Vocabulary vocabulary;
};

struct CompiledRules {
  // Indexes the rules' patterns, a progress bar, and the secrets, numbered in that order. It is
  // built on first use, which a daemon that only reads traces never makes.
  const LiteralIndex& literals() const;
  uint32_t progress_bar() const { return rules.size(); }
  uint32_t first_secret() const { return rules.size() + 1; }

  std::vector<RuleFile> files;
  std::vector<Rule> rules;
  std::vector<uint32_t> after_frame;  // Indexes of such rules.
  std::optional<ProgressSection> progress;
  RoleNames role_names;
  std::vector<SecretPattern> secrets;
  std::optional<LauncherPrefixes> prefixes;  // Set once all files are compiled.
  uint32_t action_count = 0;
  // Whether any rule leaves its time to the log's own stamps.
  bool reads_stamps = false;
  uint64_t fingerprint = 0;

  std::string output;                 // perf.py's trace.output, if set.
  std::vector<std::string> warnings;  // About keys that perf.py would silently ignore.

 private:
  mutable absl::once_flag indexed_;
  mutable std::optional<LiteralIndex> literals_;
};

}  // namespace tracectl
