#include "daemon/query/pattern.h"

#include "absl/strings/match.h"
#include "absl/strings/strip.h"

namespace tracectl {

bool MatchesPattern(absl::string_view pattern, absl::string_view text) {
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

}  // namespace tracectl
