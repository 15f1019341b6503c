#include "util/text/ranks.h"

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

namespace tracectl {

std::optional<int32_t> ParseRank(absl::string_view text) {
  int32_t rank = 0;
  return absl::SimpleAtoi(text, &rank) && rank >= 0 ? std::optional(rank) : std::nullopt;
}

absl::StatusOr<std::vector<int32_t>> ParseRanks(absl::string_view text) {
  constexpr int64_t kMaxRanks = 1 << 20;
  std::vector<int32_t> ranks;
  for (const absl::string_view part : absl::StrSplit(text, ',')) {
    const std::vector<absl::string_view> ends = absl::StrSplit(part, '-');
    int32_t first = 0;
    int32_t last = 0;
    if (ends.size() > 2 || !absl::SimpleAtoi(ends.front(), &first) ||
        !absl::SimpleAtoi(ends.back(), &last) || last < first) {
      return absl::InvalidArgumentError(
          absl::StrCat("'", text, "' is not a list of ranks; write it like 3 or 0-3,8"));
    }
    if (std::ssize(ranks) + last - first >= kMaxRanks) {
      return absl::InvalidArgumentError(
          absl::StrCat("'", text, "' names more than ", kMaxRanks, " ranks; narrow it"));
    }
    for (int64_t rank = first; rank <= last; ++rank) ranks.push_back(rank);
  }
  return ranks;
}

std::string FormatRanks(absl::Span<const int32_t> ranks) {
  std::string text;
  for (size_t first = 0, last = 0; first < ranks.size(); first = ++last) {
    while (last + 1 < ranks.size() && ranks[last + 1] == int64_t{ranks[last]} + 1) ++last;
    absl::StrAppend(&text, text.empty() ? "" : ",", ranks[first]);
    if (last > first) absl::StrAppend(&text, "-", ranks[last]);
  }
  return text;
}

}  // namespace tracectl
