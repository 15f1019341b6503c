#include "daemon/query/filter/wildcards.h"

#include <set>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"

namespace tracectl {

bool MatchesWildcards(absl::string_view pattern, absl::string_view text) {
  size_t star = pattern.find('*');
  if (star == absl::string_view::npos) return pattern == text;
  if (!absl::ConsumePrefix(&text, pattern.substr(0, star))) return false;
  // The earliest place for each middle part leaves the most room for the rest.
  while (pattern.remove_prefix(star + 1), (star = pattern.find('*')) != absl::string_view::npos) {
    const size_t at = text.find(pattern.substr(0, star));
    if (at == absl::string_view::npos) return false;
    text.remove_prefix(at + star);
  }
  return absl::EndsWith(text, pattern);
}

absl::Status RequireRuns(const v1::Filter& filter, std::span<const absl::string_view> runs) {
  constexpr size_t kMaxRunsNamed = 8;
  for (const std::string& pattern : filter.runs()) {
    if (std::ranges::any_of(runs, [&](auto run) { return MatchesWildcards(pattern, run); }))
      continue;
    const std::set<absl::string_view> known(runs.begin(), runs.end());
    std::string remedy = "list them with `tracectl runs`";
    if (known.empty()) {
      remedy = "nothing has been read yet, so add a path with `tracectl watch`";
    } else if (known.size() <= kMaxRunsNamed) {
      remedy = absl::StrCat("the runs are: ", absl::StrJoin(known, ", "));
    }
    return absl::NotFoundError(absl::StrCat("no run is named '", pattern, "'; ", remedy));
  }
  return absl::OkStatus();
}

}  // namespace tracectl
