#include <cmath>

#include "gtest/gtest.h"
#include "util/text/byte_size.h"
#include "util/text/json_text.h"
#include "util/text/utf8.h"

namespace tracectl {
namespace {

TEST(Utf8Test, ReplacesOnlyWhatIsInvalid) {
  EXPECT_EQ(ToValidUtf8("损失 🚀"), "损失 🚀");
  EXPECT_EQ(ToValidUtf8("a\xff损\xe6\x8d"), "a\uFFFD损\uFFFD\uFFFD");
  EXPECT_EQ(ToValidUtf8("\xed\xa0\x80"), "\uFFFD\uFFFD\uFFFD");
}

TEST(Utf8Test, FoldsTheCaseOfAnyScript) {
  EXPECT_EQ(FoldCase("GEMM Über Σ 损失"), "gemm über σ 损失");
}

TEST(Utf8Test, APrefixSplitsNoCharacter) {
  EXPECT_EQ(Utf8Prefix("a损失", 3), "a");
  EXPECT_EQ(Utf8Prefix("a损失", 4), "a损");
  EXPECT_EQ(Utf8Prefix("a损失", 7), "a损失");
}

TEST(JsonTextTest, WritesValidJson) {
  std::string json;
  AppendJsonString("\"损\\\n\x1b", &json);
  AppendJsonNumber(0.1, &json.append(" "));
  AppendJsonNumber(NAN, &json.append(" "));
  AppendJsonInteger(INT64_MIN, &json.append(" "));
  EXPECT_EQ(json, R"("\"损\\\n\u001b" 0.1 null -9223372036854775808)");
}

TEST(ByteSizeTest, ReadsSizesAsPeopleWriteThem) {
  const std::pair<const char*, uint64_t> sizes[] = {{"0", 0},
                                                    {"512B", 512},
                                                    {"500MB", 500'000'000},
                                                    {"1.5 GiB", 3ULL << 29},
                                                    {"10g", 10ULL << 30}};
  for (const auto& [text, bytes] : sizes) EXPECT_EQ(*ParseByteSize(text), bytes) << text;
  for (const char* text : {"", "10", "GB", "-1GB", "1,5GB", "1GBs", "99999999TB"}) {
    EXPECT_FALSE(ParseByteSize(text).ok()) << text;
  }
}

}  // namespace
}  // namespace tracectl
