#pragma once

#include <algorithm>
#include <span>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "tracectl/v1/common.pb.h"

namespace tracectl {

// Whether `pattern` matches all of `text`, where `*` stands for any text. Nothing else is special,
// because names such as "[memory]" and "operator()" must match themselves.
bool MatchesWildcards(absl::string_view pattern, absl::string_view text);

// Whether `patterns` is empty, or one of them matches.
template <typename Patterns>
bool PassesWildcards(const Patterns& patterns, absl::string_view text) {
  return patterns.empty() ||
         std::any_of(patterns.begin(), patterns.end(),
                     [text](absl::string_view pattern) { return MatchesWildcards(pattern, text); });
}

// Fails with NotFound, naming some of `runs`, unless each of the filter's runs matches one of them.
absl::Status RequireRuns(const v1::Filter& filter, std::span<const absl::string_view> runs);

}  // namespace tracectl
