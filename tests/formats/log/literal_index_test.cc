#include "daemon/formats/log/text/literal_index.h"

#include <algorithm>
#include <random>
#include <set>
#include <string>
#include <vector>

#include "daemon/formats/log/text/required_literals.h"
#include "gtest/gtest.h"
#include "util/text/pattern.h"

namespace tracectl {
namespace {

std::set<uint32_t> CandidatesIn(const LiteralIndex& index, absl::string_view line) {
  std::set<uint32_t> found(index.unindexed().begin(), index.unindexed().end());
  std::vector<LiteralIndex::Hit> hits;
  index.Search(line, &hits);
  for (const auto& hit : hits)
    found.insert(index.RegexesOf(hit).begin(), index.RegexesOf(hit).end());
  return found;
}

TEST(LiteralIndexTest, FindsWhatAnExpressionRequires) {
  using Choices = std::vector<LiteralChoice>;
  const std::pair<const char*, Choices> cases[] = {
      {R"(^step \d+ (start|end)$)", {{"step "}, {"start", "end"}, {" "}}},
      {R"(colou?r\.[a-z]+x{2}y{0,1})", {{"colo"}, {"r."}, {"x"}}},
      {"开始(?:训练)?了?", {{"开始"}}},
      {R"((?!no)(a|\d))", {}},
      {"(?x) a b", {}}};
  for (const auto& [regex, want] : cases)
    EXPECT_EQ(FindRequiredLiterals(regex).choices, want) << regex;
}

TEST(LiteralIndexTest, PrefersTheTextThatSetsARuleApart) {
  const std::vector<std::string> regexes = {R"(\[INFO\] a long head \d+ start)",
                                            R"(\[INFO\] a long head \d+ ended)"};
  EXPECT_EQ(CandidatesIn(LiteralIndex(regexes), "[INFO] a long head 1 ended"),
            std::set<uint32_t>{1});
}

TEST(LiteralIndexTest, NeverHidesAMatch) {
  const std::vector<std::string> regex_parts = {
      "a",     "b",    "ab",    "A",       "é",    "(",    ")",    "(?:", "(?i)",
      "(?i:",  "(?=",  "(?!",   "(?P<n>",  "|",    "?",    "*",    "+",   "{2}",
      "{0,2}", "{,2}", "{",     "}",       "[ab]", "[^a]", "[]a]", ".",   "\\d",
      "\\.",   "\\1",  "\\x61", "\\u00e9", "^",    "$",    "\\b"};
  const std::vector<std::string> line_parts = {"a", "b", "A", "B", "é", "É", "1", ".", "{", "]"};
  std::mt19937 random(1);
  const auto draw = [&](const std::vector<std::string>& parts) {
    std::string text;
    for (int n = 1 + random() % 7; n > 0; --n) text += parts[random() % parts.size()];
    return text;
  };
  std::vector<Pattern> patterns;
  std::vector<std::string> regexes;
  while (patterns.size() < 1500) {
    size_t offset = 0;
    const absl::StatusOr<Pattern> pattern = Pattern::Compile(draw(regex_parts), &offset);
    if (!pattern.ok()) continue;
    patterns.push_back(*pattern);
    regexes.push_back(pattern->source());
  }
  const LiteralIndex index(regexes);
  ASSERT_LT(index.unindexed().size(), regexes.size() / 2);
  absl::string_view groups[kMaxPatternGroups];
  for (int round = 0; round < 300; ++round) {
    const std::string line = draw(line_parts);
    const std::set<uint32_t> candidates = CandidatesIn(index, line);
    for (uint32_t i = 0; i < patterns.size(); ++i) {
      if (patterns[i].Search({line}, 0, groups) != SearchResult::kMatch) continue;
      ASSERT_TRUE(candidates.contains(i)) << regexes[i] << " in " << line;
    }
  }
}

}  // namespace
}  // namespace tracectl
