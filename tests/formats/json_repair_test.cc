#include "daemon/formats/json_repair.h"

#include <simdjson.h>

#include <random>
#include <string>
#include <utility>

#include "gtest/gtest.h"

namespace tracectl {
namespace {

std::string Cleaned(absl::string_view args) {
  std::string out = "before";
  AppendCleanArgs(args, &out);
  return out.substr(6);
}

TEST(JsonRepairTest, KeepsValidArgsAsTheyAre) {
  for (const char* args :
       {"{}", R"({"a": 1,"b": [[], [-0.50e+3, null, true]], "c": {"d": "x\"y\\"}})",
        R"({"big":123456789012345678901234567890,"数据":"\ud83d\ude80 加载"})",
        R"({"ph":"X","args":{"list":["a","b"]}})"}) {
    EXPECT_EQ(Cleaned(args), args);
  }
}

TEST(JsonRepairTest, MendsWhatProfilersWrite) {
  const std::pair<absl::string_view, absl::string_view> cases[] = {
      {"", "{}"},
      {"null", "{}"},
      {"{\r\n  \"a\": 1\n}", R"({"a": 1})"},
      {R"({"a":inf,"b":[N/A,-nan],"c":default pg ,"d":01})",
       R"({"a":"inf","b":["N/A","-nan"],"c":"default pg" ,"d":"01"})"},
      {R"({"a":,"b":{"c":}})", R"({"a":null,"b":{"c":null}})"},
      {R"({,"a":[1,],,"b":2,})", R"({"a":[1],"b":2})"},
      {"{\"a\":\"x\ny\x01\"}", R"({"a":"x\ny\u0001"})"},
      {"{\"a\":\"x\xE4\",\"\xFF\":\"\\ud83d\"}", "{\"a\":\"x\uFFFD\",\"\uFFFD\":\"\uFFFD\"}"},
      {R"({"a":"torch\nn\modules","b":"C:\dir\"})",
       R"({"a":"torch\\nn\\modules","b":"C:\\dir\\"})"},
      {R"({"a":"say "hi", ok","b":1})", R"({"a":"say \"hi\", ok","b":1})"},
      {"[1,2]", R"({"args":[1,2]})"},
      {R"({"a":[1.,-,1e,nul,truer,-01]})", R"({"a":["1.","-","1e","nul","truer","-01"]})"},
      {"{}}", R"({"raw":"{}}"})"},
      {"7", R"({"args":7})"},
      {R"({"a" 1})", R"({"raw":"{\"a\" 1}"})"},
  };
  for (const auto& [args, clean] : cases) EXPECT_EQ(Cleaned(args), clean) << args;
}

TEST(JsonRepairTest, KeepsArgsThatNestTooDeepAsText) {
  const std::string deep = "{\"a\":" + std::string(100'000, '[') + std::string(100'000, ']') + "}";
  EXPECT_TRUE(Cleaned(deep).starts_with(R"({"raw":"{\"a\":[[[)"));
}

TEST(JsonRepairTest, AnyTextGivesAnObjectThatSimdjsonAccepts) {
  const std::string pieces[] = {
      "{", "}", "[", "]", ",",  ":",  "\"",   "\"k\":", "\"s\"",  "\\",   "\\u", "d8", "00",
      "-", "1", ".", " ", "\n", "字", "\xE4", "nan",    "\"ph\"", "null", "\t",  {0}};
  simdjson::dom::parser parser;
  std::mt19937 random(1);
  for (int round = 0; round < 30'000; ++round) {
    std::string args = "{\"k\":";
    for (int n = random() % 10; n > 0; --n) args += pieces[random() % std::size(pieces)];
    const std::string clean = Cleaned(args + "}");
    ASSERT_TRUE(parser.parse(clean).is_object()) << args << " gave " << clean;
    ASSERT_EQ(clean.find('\n'), std::string::npos) << args;
  }
}

TEST(JsonRepairTest, AnEndsArgsJoinItsBeginsAndWin) {
  EXPECT_EQ(MergeArgs(R"({"a": 1, "b": {"c": "}"}, "d": nan})", R"({"a": 2, "c": 3})"),
            R"({"b": {"c": "}"},"d": "nan","a": 2, "c": 3})");
  EXPECT_EQ(MergeArgs(R"({"a":1})", "{,}"), R"({"a":1})");
}

}  // namespace
}  // namespace tracectl
