#include "daemon/formats/log/progress/vocabulary.h"

#include <algorithm>
#include <array>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "daemon/formats/log/progress/figures.h"
#include "daemon/formats/syntax/yaml_mapping.h"
#include "util/stable_hash.h"
#include "util/status_macros.h"

namespace tracectl {
namespace {

// In the order of Meaning.
constexpr absl::string_view kMeaningNames[] = {
    "figure",    "nothing",     "setting",   "step",      "epoch", "rank",    "training", "loss",
    "loss_part", "loss_column", "step_time", "step_rate", "time",  "elapsed", "remaining"};

// More is a sentence or a path.
constexpr size_t kMaxNameBytes = 64;
constexpr size_t kMaxLabelBytes = 256;

// The first match, or text with a null data().
absl::string_view FirstMatch(const Pattern& pattern, const Subject& subject) {
  thread_local std::array<absl::string_view, kMaxPatternGroups> groups;
  const bool found = pattern.Search(subject, 0, groups.data()) == SearchResult::kMatch;
  return found ? groups[0] : absl::string_view();
}

bool Occurs(const Pattern& pattern, absl::string_view text) {
  return !text.empty() && pattern.Search(text) == SearchResult::kMatch;
}

absl::StatusOr<Pattern> RequiredPattern(YamlMapping& keys, absl::string_view key) {
  ASSIGN_OR_RETURN(const YAML::Node node, keys.Require(key));
  return YamlPattern(node);
}

}  // namespace

Vocabulary::Vocabulary(Pattern cues, Pattern never, Pattern filler, Pattern training,
                       Pattern validation)
    : cues_(std::move(cues)),
      never_(std::move(never)),
      filler_(std::move(filler)),
      training_(std::move(training)),
      validation_(std::move(validation)) {}

absl::StatusOr<Vocabulary> Vocabulary::Parse(const YAML::Node& section) {
  ASSIGN_OR_RETURN(YamlMapping keys, YamlMapping::Of(section, "the section 'progress'"));
  ASSIGN_OR_RETURN(const Pattern cues, RequiredPattern(keys, "cues"));
  ASSIGN_OR_RETURN(const Pattern never, RequiredPattern(keys, "never"));
  ASSIGN_OR_RETURN(const Pattern filler, RequiredPattern(keys, "filler"));
  ASSIGN_OR_RETURN(const Pattern training, RequiredPattern(keys, "training"));
  ASSIGN_OR_RETURN(const Pattern validation, RequiredPattern(keys, "validation"));
  ASSIGN_OR_RETURN(const YAML::Node names, keys.Require("names"));
  RETURN_IF_ERROR(keys.CheckKeys());
  if (!names.IsSequence()) return YamlError(names, "expected a list, each item starting with '- '");
  Vocabulary vocabulary(cues, never, filler, training, validation);
  for (const YAML::Node& node : names) {
    ASSIGN_OR_RETURN(Entry entry, ParseEntry(node));
    vocabulary.entries_.push_back(std::move(entry));
  }
  return vocabulary;
}

absl::StatusOr<Vocabulary::Entry> Vocabulary::ParseEntry(const YAML::Node& node) {
  ASSIGN_OR_RETURN(YamlMapping keys, YamlMapping::Of(node, "an item of 'names'"));
  ASSIGN_OR_RETURN(const YAML::Node is, keys.Require("is"));
  const auto* const meaning = std::ranges::find(kMeaningNames, is.Scalar());
  if (meaning == std::end(kMeaningNames)) {
    return YamlError(is, absl::StrCat("unknown meaning; use ", absl::StrJoin(kMeaningNames, ", ")));
  }
  ASSIGN_OR_RETURN(const Pattern pattern, RequiredPattern(keys, "name"));
  Entry entry = {static_cast<Meaning>(meaning - kMeaningNames), pattern};
  if (const std::optional<YAML::Node> rename = keys.Get("as")) {
    ASSIGN_OR_RETURN(entry.rename, YamlText(*rename));
  }
  RETURN_IF_ERROR(keys.CheckKeys());
  return entry;
}

bool Vocabulary::Excludes(const Subject& line) const {
  return FirstMatch(never_, line).data() != nullptr;
}

Term Vocabulary::Define(absl::string_view label) const {
  const std::string lower = absl::AsciiStrToLower(label);
  const std::vector<absl::string_view> words =
      absl::StrSplit(lower, absl::ByAnyChar(" ()"), absl::SkipEmpty());
  Term term;
  for (const absl::string_view word : words) {
    const absl::string_view validation = FirstMatch(validation_, {word});
    const absl::string_view part = validation.empty() ? FirstMatch(training_, {word}) : validation;
    if (part.empty()) continue;
    term.validation = !validation.empty();
    term.training = validation.empty();
    term.opens_part |= part == word;
  }
  term.name = absl::StrJoin(words, "_");
  const size_t filler = FirstMatch(filler_, {term.name}).size();
  if (filler > 2) term.preamble = term.name.substr(0, term.name.rfind('_', filler - 2));
  term.name.erase(0, filler);
  if (term.name.size() > kMaxNameBytes) term.name.clear();

  const auto entry = std::ranges::find_if(
      entries_, [&](const Entry& candidate) { return Occurs(candidate.pattern, term.name); });
  if (entry != entries_.end()) {
    term.meaning = entry->meaning;
    term.precedence = static_cast<int>(entries_.end() - entry);
    if (!entry->rename.empty()) term.name = entry->rename;
  }
  for (const absl::string_view word : absl::StrSplit(term.name, absl::ByAnyChar("_/"))) {
    if (!term.unit_s) term.unit_s = SecondsPerUnit(word);
  }
  term.hash = StableHash(term.name);
  term.has_cue = Occurs(cues_, label);
  term.label_hash = StableHash(label);
  return term;
}

const Term& Glossary::Find(absl::string_view label) {
  if (label.size() > kMaxLabelBytes) label = {};
  const auto known = terms_.find(label);
  if (known != terms_.end()) return known->second;
  return terms_.emplace(label, vocabulary_.Define(label)).first->second;
}

bool Glossary::HasCue(absl::string_view label) const {
  const auto known = terms_.find(label);
  return known != terms_.end() ? known->second.has_cue : Occurs(vocabulary_.cues(), label);
}

void Glossary::Trim() {
  constexpr size_t kMaxTerms = 1 << 14;
  if (terms_.size() > kMaxTerms) terms_.clear();
}

}  // namespace tracectl
