#include "present/display_text.h"

#include <random>

#include "absl/strings/match.h"
#include "gtest/gtest.h"
#include "util/text/utf8.h"

namespace tracectl {
namespace {

TEST(EscapeControls, LeavesOnlyText) {
  const std::pair<std::string, const char*> cases[] = {
      {"forward 前向 é 🚀", "forward 前向 é 🚀"},
      {"a\nb\r\tc", R"(a\nb\r\tc)"},
      {"\x1b]0;title\a", R"(\x1b]0;title\x07)"},
      {std::string("a\0b", 3), R"(a\x00b)"},
      {"\x7f\u009b2J", R"(\u007f\u009b2J)"},
      {"\u202eevil\u202c\u2028", R"(\u202eevil\u202c\u2028)"},
      {"\xcb\xf0\xe5\x89", R"(\xcb\xf0\xe5\x89)"},
  };
  for (const auto& [text, escaped] : cases) EXPECT_EQ(EscapeControls(text), escaped);
  EXPECT_EQ(EscapeControlsInLines("a\x1b\n\nb\n"), "a\\x1b\n\nb\n");
}

TEST(FitToWidth, CutsBetweenCharacters) {
  EXPECT_EQ(FitToWidth("数据加载", 8), "数据加载");
  EXPECT_EQ(FitToWidth("数据加载", 7), "数据..");
  EXPECT_EQ(FitToWidth("/运行/日志.log", 9, Cut::kStart), "..志.log");
  EXPECT_EQ(FitToWidth("e\u0301e\u0301eee", 4), "e\u0301e\u0301..");
  EXPECT_EQ(FitToWidth("abc", 1), ".");
  EXPECT_EQ(FitToWidth("abc", 0), "");
}

TEST(FitToWidth, KeepsAllThatFits) {
  const std::pair<const char*, int> characters[] = {{"a", 1},  {"训", 2}, {"한", 2},
                                                    {"Ａ", 2}, {"é", 1},  {"e\u0301", 1}};
  std::mt19937 random(1);
  for (int i = 0; i < 2000; ++i) {
    std::string text;
    int width = 0;
    for (int length = random() % 12; length > 0; --length) {
      const auto& [character, columns] = characters[random() % std::size(characters)];
      text += character;
      width += columns;
    }
    ASSERT_EQ(DisplayWidth(text), width) << text;

    const int limit = 2 + random() % 20;
    const Cut cut = i % 2 == 0 ? Cut::kEnd : Cut::kStart;
    const std::string fitted = FitToWidth(text, limit, cut);
    if (width <= limit) {
      EXPECT_EQ(fitted, text);
      continue;
    }
    EXPECT_EQ(ToValidUtf8(fitted), fitted);
    EXPECT_LE(DisplayWidth(fitted), limit) << text;
    EXPECT_GE(DisplayWidth(fitted), limit - 1) << text;
    EXPECT_TRUE(cut == Cut::kEnd ? absl::StartsWith(text, fitted.substr(0, fitted.size() - 2))
                                 : absl::EndsWith(text, fitted.substr(2)));
  }
}

}  // namespace
}  // namespace tracectl
