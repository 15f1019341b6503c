#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace tracectl {

inline constexpr int kMaxPatternGroups = 100;

// Valid UTF-8 to search in.
struct Subject {
  absl::string_view text;
  bool ascii = false;  // Known to be, which makes searching faster.
};

enum class SearchResult { kNoMatch, kMatch, kTooCostly };

// A regular expression in Python's syntax, whose work on one subject is bounded. Cheap to copy,
// and thread-safe.
class Pattern {
 public:
  // On an error, `error_offset` is the byte of `source` at which it was noticed.
  static absl::StatusOr<Pattern> Compile(absl::string_view source, size_t* error_offset);

  // What a user searches for, ignoring case: a regular expression if `regex`, else plain text.
  static absl::StatusOr<Pattern> ForSearch(absl::string_view text, bool regex);

  // Whether it matches anywhere in `text`, which is valid UTF-8.
  SearchResult Search(absl::string_view text) const;

  // Finds the first match that starts at or after `from`, and fills `groups[0..group_count())`.
  // A group that took no part in the match has a null data().
  SearchResult Search(const Subject& subject, size_t from, absl::string_view* groups) const;

  // False only if no text that begins with `head` can match, so true if `head` is not valid
  // UTF-8. The pattern must start with ^.
  bool MayMatchTextThatBegins(absl::string_view head) const;

  // Counts the whole match, which is group 0.
  int group_count() const;
  std::optional<int> FindGroup(const std::string& name) const;
  const std::string& source() const;

 private:
  class Programs;
  explicit Pattern(std::shared_ptr<const Programs> programs);

  std::shared_ptr<const Programs> programs_;
};

}  // namespace tracectl
