#include "daemon/cluster/host_list.h"

#include <algorithm>
#include <cstdint>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "util/status_macros.h"

namespace tracectl {
namespace {

using Names = std::vector<std::string>;

absl::Status TooManyHosts() {
  return absl::InvalidArgumentError(absl::StrCat("more than ", kMaxHosts, " hosts"));
}

// Expands what is between one pair of brackets.
absl::StatusOr<Names> ExpandRanges(absl::string_view ranges) {
  if (absl::StrContains(ranges, ':')) return Names{absl::StrCat("[", ranges, "]")};
  Names numbers;
  for (absl::string_view range : absl::StrSplit(ranges, ',')) {
    range = absl::StripAsciiWhitespace(range);
    const size_t dash = range.find('-');
    const absl::string_view first_text = range.substr(0, dash);
    uint32_t first = 0;
    uint32_t last = 0;
    if (!absl::SimpleAtoi(first_text, &first) || !absl::SimpleAtoi(range.substr(dash + 1), &last) ||
        last < first) {
      return absl::InvalidArgumentError(
          absl::StrCat("'", range, "' is neither a number nor a rising range such as 01-64"));
    }
    if (numbers.size() + (last - first) >= kMaxHosts) return TooManyHosts();
    for (uint64_t number = first; number <= last; ++number) {
      numbers.push_back(absl::StrFormat("%0*d", first_text.size(), number));
    }
  }
  return numbers;
}

// Takes one entry from the front of `list`, with the separator after it.
absl::StatusOr<Names> TakeEntry(absl::string_view* list) {
  Names names = {""};
  while (true) {
    const size_t stop = std::min(list->find_first_of("[], \t\r\n"), list->size());
    for (std::string& name : names) absl::StrAppend(&name, list->substr(0, stop));
    const absl::string_view mark = list->substr(stop, 1);
    list->remove_prefix(stop + mark.size());
    if (mark != "[" && mark != "]") return names;

    const size_t close = list->find(']');
    if (mark == "]" || close == absl::string_view::npos) {
      return absl::InvalidArgumentError("its brackets do not pair up");
    }
    ASSIGN_OR_RETURN(const Names numbers, ExpandRanges(list->substr(0, close)));
    list->remove_prefix(close + 1);
    if (names.size() * numbers.size() > kMaxHosts) return TooManyHosts();
    for (const std::string& prefix : std::exchange(names, {})) {
      for (const std::string& number : numbers) names.push_back(prefix + number);
    }
  }
}

absl::StatusOr<Names> ExpandEntries(absl::string_view list) {
  Names hosts;
  absl::flat_hash_set<std::string> seen = {""};
  while (!list.empty()) {
    ASSIGN_OR_RETURN(Names names, TakeEntry(&list));
    for (std::string& name : names) {
      if (seen.insert(name).second) hosts.push_back(std::move(name));
    }
    if (hosts.size() > kMaxHosts) return TooManyHosts();
  }
  return hosts;
}

}  // namespace

absl::StatusOr<Names> ExpandHostList(absl::string_view list) {
  absl::StatusOr<Names> hosts = ExpandEntries(list);
  if (hosts.ok()) return hosts;
  return WithContext(absl::StrCat("bad host list '", list, "'"), hosts.status());
}

}  // namespace tracectl
