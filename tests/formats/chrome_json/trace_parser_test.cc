#include "daemon/formats/chrome_json/trace_parser.h"

#include <algorithm>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "gtest/gtest.h"

namespace tracectl {
namespace {

struct Parsed {
  std::string names;    // Joined by '|'.
  std::string outcome;  // The refusal, or each diagnostic as name@byte.
  TraceNotes notes;
};

// Gives the parser `step` more bytes at a time.
Parsed ParseInSteps(absl::string_view text, size_t step) {
  TraceParser parser;
  TraceCursor cursor;
  Parsed parsed;
  std::vector<std::string> names;
  for (size_t end = 0; end < text.size();) {
    end = std::min(end + step, text.size());
    parser.Parse(text.substr(cursor.offset, end - cursor.offset), end == text.size(), cursor,
                 parsed.notes, [&](const TraceEvent& event) { names.emplace_back(event.name); });
  }
  parsed.names = absl::StrJoin(names, "|");
  const absl::Status status = ConcludeTrace(cursor, parsed.notes);
  parsed.outcome = absl::StrJoin(parsed.notes.diagnostics.all(), " ", [](auto* out, auto& one) {
    absl::StrAppend(out, one.name, "@", one.first.byte);
  });
  if (!status.ok()) parsed.outcome = std::string(status.message());
  return parsed;
}

struct ParserCase {
  const char* text;  // $A and $B are whole events of 21 bytes, and ~ is a NUL.
  const char* names;
  const char* outcome = "";
};

constexpr ParserCase kParserCases[] = {
    // Containers.
    {"[$A,$B]", "a|b"},
    {"\xEF\xBB\xBF\r\n{\"x\":[{\"ph\":1}],\"traceEvents\" : [$A,\r\n$B],\"y\":null}\r\n", "a|b"},
    {"[", ""},
    {"[,{},$A,,$B,{ },", "a|b"},
    {"[$A\n$B]", "a|b"},
    {R"({"traceEvents":[]})", ""},
    {R"([{"name":"no phase"},$A])", "a", "missing_phase@1"},
    {"[$A]~~~", "a", "trailing_text@23"},
    {R"({"traceEvents":[$A],"INFO":["x "y": 1"],"traceName":"t"})", "a", "bad_top_level_value@39"},
    {R"({"traceEvents":[$A],"INFO":["x "y": 1"]})", "a", "bad_top_level_value@39"},
    {R"({"INFO":["x "y"],"traceEvents":[$A]})", "a", "bad_top_level_value@1"},

    // No trace.
    {" \n", "", "the file is empty"},
    {"step 1", "", "not a trace: the text is not JSON"},
    {R"({"a":{"traceEvents":[$A]}})", "", "not a trace: it has no top-level `traceEvents` array"},
    {R"({"traceEvents":7})", "", "not a trace: it has no top-level `traceEvents` array"},
    {"[rank0] hello", "", "not a trace: it opens with `[`, but holds no object with `ph`"},
    {R"([{"a":1}])", "", "not a trace: it opens with `[`, but holds no object with `ph`"},

    // Cut.
    {R"([$A,{"ph":"X","ts":12)", "a", "cut_short@23"},
    {R"([{"ph":"X","name":"é)", "", "cut_short@1"},
    {R"({"traceEvents":[$A,)", "a", "cut_short@38"},
    {R"({"traceEvents":[$A])", "a", "cut_short@38"},
    {R"({"traceEvents":[$A],"x":[{"y":1})", "a", "cut_short@51"},

    // Damaged.
    {"[$A,{\"ph\":\"X\",\"name\":\"torn\n$B]", "a|b", "damaged_text@23"},
    {R"([{"name":"torn$A,$B])", "a|b", "damaged_text@1"},
    {R"([{"ph":"X","args":$A,$B])", "a|b", "damaged_text@1"},
    {R"([{"ph":"X","args":{"k":[1,$A,$B])", "a|b", "damaged_text@1"},
    {R"([{"ph":"X","args":{"k":"x$A,{"ph":"X","args":{"k":"y"z"}},$B])", "a||b", "damaged_text@1"},
    {R"([$A,{"ph":"X",tid":1},$B])", "a|b", "damaged_text@23"},
    {R"([$A,{"ph":"X","args":{"k":1~~~~2}},$B])", "a|b", "damaged_text@23"},
    {R"([$A,{"ph":"X","name":"x~~~~y","pid":1},$B])", "a|b", "damaged_text@23"},
    {"[$A,\nWARNING {low} \"disk\n$B]", "a|b", "damaged_text@24"},
    {R"({"traceEvents":[$A,]}},$B]})", "a|b", "damaged_text@40"},
    {"[$A],$B]", "a|b", "damaged_text@24"},

    // Strings and args.
    {R"([{"name":"\u6570 \"q\" ]}, {\"ph\": \ud83d\ude80","ph":"X"}])", R"(数 "q" ]}, {"ph": 🚀)"},
    {"[{\"ph\":\"X\",\"name\":\"x\xE4\"},$B]", "x\uFFFD|b", "invalid_utf8@1"},
    {R"([{"ph":"X","name":"x\udc80"}])", "x\uFFFD", "invalid_utf8@1"},
    {"[$A,{\"ph\":\"X\",\"name\":\"x\ny\"}]", "a|x\ny", "control_byte@23"},
    {R"([{"ph":"X","name":"torch\nn\modules"},$B])", R"(torch\nn\modules|b)", "invalid_escape@1"},
    {R"([{"ph":"X","name":"dir\", "pid":1},$B])", R"(dir\|b)", "unescaped_quote@1"},
    {R"([{"ph":"X","name":"{"a": "b", "c": "d"}", "pid":1},$B])", R"({"a": "b", "c": "d"}|b)",
     "unescaped_quote@1"},
    {R"([{"ph":"X","name":"x","args":{"a":N/A,"b":,"c":"{"d": "e"}",}},$B])", "x|b"},
    {R"([{"ph":"X","dur":,"name":"x",},$B])", "x|b"},
    {R"([{"ph":"X","name":"x","args":{"list":[$A,$B]}},$B])", "x|b"},
};

TEST(TraceParserTest, ReadsEachQuirkHoweverTheTextArrives) {
  for (const ParserCase& test : kParserCases) {
    const std::string text = absl::StrReplaceAll(test.text, {{"$A", R"({"ph":"X","name":"a"})"},
                                                             {"$B", R"({"name":"b","ph":"X"})"},
                                                             {"~", absl::string_view("\0", 1)}});
    for (const size_t step : {size_t{1}, size_t{7}, text.size()}) {
      const Parsed parsed = ParseInSteps(text, step);
      EXPECT_EQ(parsed.names, test.names) << test.text << " in steps of " << step;
      EXPECT_EQ(parsed.outcome, test.outcome) << test.text << " in steps of " << step;
    }
  }
}

TEST(TraceParserTest, FindsTopLevelValuesAfterADamagedLastEvent) {
  const Parsed parsed = ParseInSteps(
      R"({"traceEvents":[{"ph":"X","args":{"baseTimeNanoseconds":5}},{"ph":"X","name":"torn],
          "baseTimeNanoseconds": 1759300074000000001 , "host_name": "节点1",
          "distributedInfo": {"pg_config": [{"rank": 9}], "rank": 3}})",
      1000);
  EXPECT_EQ(parsed.outcome, "damaged_text@60");
  EXPECT_EQ(parsed.notes.base_ns, 1'759'300'074'000'000'001);
  EXPECT_EQ(parsed.notes.host, "节点1");
  EXPECT_EQ(parsed.notes.rank, 3);
}

// Each of these would take minutes if the search for the next event were quadratic.
TEST(TraceParserTest, RecoversFromRepetitiveDamage) {
  for (const absl::string_view piece :
       {"{", R"({"a":)", R"({"args":{"a":"x)", R"({"args":{"a":[)", R"({"ph":"X","name":"x")",
        R"({"ph":1,"a"})", R"(],"traceEvents":[{})"}) {
    std::string text = R"({"traceEvents":[)";
    while (text.size() < 300'000) absl::StrAppend(&text, piece);
    text += R"(,{"ph":"X","name":"last"}]})";
    EXPECT_EQ(ParseInSteps(text, text.size()).names, "last") << piece;
  }
}

}  // namespace
}  // namespace tracectl
