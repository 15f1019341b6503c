#pragma once

#include <yaml-cpp/yaml.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/node_hash_map.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "util/text/pattern.h"

namespace tracectl {

// docs/log-rules.md describes each.
enum class Meaning : uint8_t {
  kFigure,  // Any other: it gives a counter.
  kNothing,
  kSetting,
  kStep,
  kEpoch,
  kRank,
  kTraining,
  kLoss,
  kLossPart,
  kLossColumn,
  kStepTime,
  kStepRate,
  kTime,
  kElapsed,
  kRemaining,
};

// What a label says.
struct Term {
  std::string name;      // For its counter: "Train Acc" gives "train_acc". May be empty.
  std::string preamble;  // "Mean loss at step" has the name "step" and the preamble "mean_loss".
  uint64_t hash = 0;     // Of the name.
  uint64_t label_hash = 0;
  Meaning meaning = Meaning::kFigure;
  int precedence = 0;  // Among the terms of one meaning, the highest is believed.
  bool has_cue = false;
  bool training = false;
  bool validation = false;
  // It has "train" or "test", say, as a word of its own, which holds for what follows in the line.
  bool opens_part = false;
  std::optional<double> unit_s;  // Of a name such as "time_ms".
};

// The words that people print progress with: a rule file's section `progress`. Thread-safe.
class Vocabulary {
 public:
  // Errors are YamlErrors.
  static absl::StatusOr<Vocabulary> Parse(const YAML::Node& section);

  // Only the lines that hold one of these texts, and rows of numbers, are looked at.
  const Pattern& cues() const { return cues_; }
  // Whether `line` is code or settings, whatever figures it holds.
  bool Excludes(const Subject& line) const;
  // Tries regular expressions, so ask a Glossary.
  Term Define(absl::string_view label) const;

 private:
  struct Entry {
    Meaning meaning;
    Pattern pattern;
    std::string rename;
  };
  static absl::StatusOr<Entry> ParseEntry(const YAML::Node& node);

  Vocabulary(Pattern cues, Pattern never, Pattern filler, Pattern training, Pattern validation);

  Pattern cues_;
  Pattern never_;
  Pattern filler_;
  Pattern training_;
  Pattern validation_;
  std::vector<Entry> entries_;
};

// Remembers what labels mean, since lines are alike. Not thread-safe.
class Glossary {
 public:
  explicit Glossary(const Vocabulary& vocabulary) : vocabulary_(vocabulary) {}

  // The result lasts until Trim.
  const Term& Find(absl::string_view label);
  // Is quicker than Find for a new label.
  bool HasCue(absl::string_view label) const;
  // Forgets all if it has grown large.
  void Trim();

 private:
  const Vocabulary& vocabulary_;
  absl::node_hash_map<std::string, Term> terms_;
};

}  // namespace tracectl
