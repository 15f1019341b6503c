#include "daemon/formats/log/writers/launcher_prefix.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>
#include <optional>
#include <string>

#include "absl/hash/hash.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "daemon/formats/syntax/yaml_mapping.h"
#include "util/status_macros.h"
#include "util/text/utf8.h"

namespace tracectl {
namespace {

constexpr size_t kMaxPrefixBytes = 1024;

// What a named group says. One with no field is the line's time.
struct PrefixMeaning {
  const char* group;
  int32_t Author::* number = nullptr;
  absl::string_view Author::* text = nullptr;
  bool Author::* doubt = nullptr;
};

constexpr PrefixMeaning kPrefixMeanings[] = {
    {.group = "rank", .number = &Author::rank},
    {.group = "local_rank", .number = &Author::local_rank},
    {.group = "task", .number = &Author::task},
    {.group = "pid", .number = &Author::pid},
    {.group = "name", .text = &Author::name},
    {.group = "node", .text = &Author::node},
    {.group = "host", .text = &Author::host},
    {.group = "time"},
    {.group = "maybe_rank", .number = &Author::rank, .doubt = &Author::rank_may_be_local},
    {.group = "maybe_task", .number = &Author::task, .doubt = &Author::task_in_doubt},
    {.group = "maybe_node", .text = &Author::node, .doubt = &Author::node_in_doubt},
};

}  // namespace

absl::StatusOr<Pattern> LauncherPrefixes::Parse(const YAML::Node& node) {
  ASSIGN_OR_RETURN(Pattern pattern, YamlPattern(node));
  const auto known = std::ranges::count_if(kPrefixMeanings, [&](const PrefixMeaning& meaning) {
    return pattern.FindGroup(meaning.group).has_value();
  });
  if (known + 1 == pattern.group_count()) return pattern;
  const auto name_of = [](std::string* out, const PrefixMeaning& m) { out->append(m.group); };
  return YamlError(node, absl::StrCat("a group means nothing in a prefix; write it as (?:...), or "
                                      "name it one of ",
                                      absl::StrJoin(kPrefixMeanings, ", ", name_of)));
}

absl::StatusOr<LauncherPrefixes> LauncherPrefixes::Join(std::span<const Pattern> prefixes) {
  std::string source = "(?J)^";  // Names may repeat.
  std::vector<Group> groups;
  int groups_before = 0;
  for (const Pattern& prefix : prefixes) {
    absl::StrAppend(&source, "(?:", prefix.source(), ")?+");
    for (int meaning = 0; meaning < std::ssize(kPrefixMeanings); ++meaning) {
      if (const std::optional<int> number = prefix.FindGroup(kPrefixMeanings[meaning].group)) {
        groups.push_back({groups_before + *number, meaning});
      }
    }
    groups_before += prefix.group_count() - 1;
  }
  size_t offset = 0;
  // Failing is faster than matching nothing.
  ASSIGN_OR_RETURN(Pattern joined, Pattern::Compile(source + "(?!^)", &offset));
  return LauncherPrefixes(std::move(joined), std::move(groups));
}

absl::string_view LauncherPrefixes::Strip(const Subject& line, Author* author,
                                          Stamp* relayed) const {
  thread_local std::array<absl::string_view, kMaxPatternGroups> found;
  Subject head = line;
  if (head.text.size() > kMaxPrefixBytes) head.text = Utf8Prefix(head.text, kMaxPrefixBytes);
  if (joined_.Search(head, 0, found.data()) != SearchResult::kMatch) return line.text;
  for (const Group& group : groups_) {
    const absl::string_view text = found[group.number];
    if (text.empty()) continue;
    const PrefixMeaning& meaning = kPrefixMeanings[group.meaning];
    if (meaning.number) {
      std::from_chars(text.begin(), text.end(), author->*meaning.number);
    } else if (meaning.text) {
      author->*meaning.text = text;
    } else {
      *relayed = FindLeadingStamp(text);
    }
    if (meaning.doubt) author->*meaning.doubt = true;
  }
  if (author->local_rank >= 0) author->rank_may_be_local = false;
  return line.text.substr(found[0].size());
}

bool PrefixFilter::MayHavePrefix(const LauncherPrefixes& prefixes, absl::string_view line) {
  if (line.size() < kHeadBytes) return true;
  const absl::string_view head(line.data(), kHeadBytes);
  Verdict& verdict = verdicts_[absl::HashOf(head) % verdicts_.size()];
  if (std::memcmp(verdict.head.data(), head.data(), kHeadBytes) != 0) {
    std::memcpy(verdict.head.data(), head.data(), kHeadBytes);
    verdict.may_have_prefix = prefixes.pattern().MayMatchTextThatBegins(head);
  }
  return verdict.may_have_prefix;
}

}  // namespace tracectl
