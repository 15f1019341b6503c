#pragma once

#include <string>
#include <vector>

#include "absl/strings/string_view.h"

namespace tracectl {

// Texts of which a line must hold at least one.
using LiteralChoice = std::vector<std::string>;

struct RequiredLiterals {
  std::vector<LiteralChoice> choices;  // Each holds for every match. Empty if nothing is known.
  bool ignore_case = false;
};

// Finds plain text that every match of a valid regular expression holds. For example,
// `step \d+ (start|end)` needs "step ", and " ", and one of "start" and "end".
RequiredLiterals FindRequiredLiterals(absl::string_view regex);

size_t ShortestLength(const LiteralChoice& choice);

}  // namespace tracectl
