#include <random>
#include <regex>

#include "absl/strings/str_replace.h"
#include "daemon/query/events/scan.h"
#include "daemon/query/filter/text_search.h"
#include "daemon/query/filter/wildcards.h"
#include "daemon/query/keys.h"
#include "gmock/gmock.h"
#include "tests/support/snapshot_builder.h"

namespace tracectl {
namespace {

TEST(WildcardsTest, AgreeWithARegularExpression) {
  std::mt19937 random(1);
  const auto draw = [&](absl::string_view letters) {
    std::string text(random() % 7, ' ');
    for (char& letter : text) letter = letters[random() % letters.size()];
    return text;
  };
  for (int round = 0; round < 2000; ++round) {
    const std::string pattern = draw("ab*");
    const std::string text = draw("ab");
    const std::regex model(absl::StrReplaceAll(pattern, {{"*", ".*"}}));
    ASSERT_EQ(MatchesWildcards(pattern, text), std::regex_match(text, model))
        << pattern << " " << text;
  }
  EXPECT_TRUE(MatchesWildcards("[memory]", "[memory]"));
}

TEST(ShownNameTest, SelectsItsKernel) {
  SnapshotBuilder builder;
  SourceBuilder& source = builder.AddSource("trace.json");
  const uint32_t track = source.AddTrack({});
  source.Add({.track = track, .name = "void at::elementwise_kernel<4, at::Fill<float>>(int)"});
  source.Add({.track = track, .name = "void at::elementwise_kernel<4, at::Add<float>>(int)"});
  v1::Filter filter;
  filter.add_names("elementwise_kernel<Fill>");
  v1::Search search;
  search.set_text("kernel<fill>");
  EXPECT_EQ(CountEvents(**Selection::Make(builder.Build(), filter), 0, {})->count(), 1);
  EXPECT_EQ(CountEvents(**Selection::Make(builder.Build(), {}, &search), 0, {})->count(), 1);
}

TEST(TextSearchTest, FindsText) {
  const struct {
    const char* text;
    bool regex;
    const char* args;
    bool found;
  } cases[] = {
      {"GEMM", false, R"({"k":"sm90_gemm"})", true},
      {"a.c", false, R"({"k":"abc"})", false},
      {"a.c", true, R"({"k":"abc"})", true},
      {"ÜBER", false, R"({"k":"über"})", true},
      {"数据", false, R"({"k":"\u6570\u636e"})", true},
      {"数据", false, R"({"loss":NaN,"k":"\u6570\u636e"})", true},
      {R"(:\w{2}$)", true, "{:数据", true},
      {R"(f(a[0]\E)", false, R"(F(a[0]\E)", true},
      {R"(\u6570{,2}据)", true, "数据", true},
      {R"(^[^{,}]+$)", true, "1.05", true},
      {R"(^[]{,}]$)", true, "0", false},
      {R"(^[ab]{,2}$)", true, "ab", true},
      {R"(go \U0001F680|stop)", true, "go \U0001F680", true},
      {R"(go \U0001F680|stop)", true, "stop", true},
      {"ok", false, "\xff\xfe ok", true},
  };
  for (const auto& c : cases) {
    v1::Search search;
    search.set_text(c.text);
    search.set_regex(c.regex);
    EXPECT_EQ((*TextSearch::Compile(search))->FindsInArgs(c.args), c.found) << c.text;
  }
}

TEST(TextSearchTest, SaysWhatIsWrongWithARegularExpression) {
  v1::Search search;
  search.set_text("aten::(mm");
  search.set_regex(true);
  EXPECT_THAT(std::string(TextSearch::Compile(search).status().message()),
              testing::HasSubstr("character 9: missing closing parenthesis"));
}

TEST(KeysTest, IdsSurviveTheRoundTripAtTheirLimits) {
  for (const EventId id : {EventId{1, 0, {0, -5, 0}},
                           EventId{UINT64_MAX, UINT32_MAX, {UINT32_MAX, kMinTime, UINT64_MAX}}}) {
    std::string text;
    FormatEventId(id, &text);
    EXPECT_EQ(*ParseEventId(text), id);
    EXPECT_EQ(SourceOfKey(text), id.source);
    EXPECT_FALSE(ParseEventId(text + "-1").ok());
    EXPECT_EQ(ParseTrackKey(TrackKey(id.source, id.key.track))->track, id.key.track);
  }
}

}  // namespace
}  // namespace tracectl
