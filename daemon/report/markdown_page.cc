#include <algorithm>
#include <memory>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "daemon/report/page.h"
#include "daemon/report/text_pictures.h"

namespace tracectl {
namespace {

// Only in a code span does no tracker make a link, a mention or an emoji of it.
std::string CodeSpan(absl::string_view text) {
  std::string fence = "`";
  while (absl::StrContains(text, fence)) fence += '`';
  const char* const pad = fence.size() > 1 ? " " : "";
  return absl::StrCat(fence, pad, text, pad, fence);
}

// Whether no dialect gives it a meaning, even at the start of a line.
bool IsInertWord(absl::string_view word) {
  if (word.find_first_not_of("0123456789:") == absl::string_view::npos) return true;
  const auto is_plain = [](unsigned char c) {
    return absl::ascii_isalnum(c) || c >= 0x80 || absl::StrContains(",.;()'\"%/?-+", c);
  };
  return std::ranges::all_of(word, is_plain) && !absl::StrContains(word, "www.") &&
         !absl::StrContains("/%", word.front()) &&
         word.find_first_not_of("-+") != absl::string_view::npos;
}

// Takes the next word, or the next words that stand in backticks, as a command in some advice does.
absl::string_view TakeMarkdownWord(absl::string_view* text) {
  const size_t closing = absl::StartsWith(*text, "`") ? text->find('`', 1) : text->npos;
  const absl::string_view word =
      text->substr(0, text->find(' ', closing == text->npos ? 0 : closing));
  *text = absl::StripLeadingAsciiWhitespace(text->substr(word.size()));
  return word;
}

std::string MarkdownOf(absl::string_view shown) {
  std::string markdown;
  for (shown = absl::StripAsciiWhitespace(shown); !shown.empty();) {
    const absl::string_view word = TakeMarkdownWord(&shown);
    const size_t end = word.find_last_not_of(",.;:)") + 1;
    const size_t begin = std::min(word.find_first_not_of('('), end);
    absl::string_view bare = word.substr(begin, end - begin);
    const bool quoted = bare.size() > 2 && bare.front() == '`' && bare.back() == '`';
    if (quoted) bare = bare.substr(1, bare.size() - 2);
    absl::StrAppend(&markdown, word.substr(0, begin),
                    !quoted && IsInertWord(bare) ? std::string(bare) : CodeSpan(bare),
                    word.substr(end), shown.empty() ? "" : " ");
  }
  return markdown;
}

std::string MarkdownCell(absl::string_view shown, ColumnType type) {
  const bool whole = (type == ColumnType::kName || type == ColumnType::kPath) && !shown.empty();
  return absl::StrReplaceAll(whole ? CodeSpan(shown) : MarkdownOf(shown), {{"|", "\\|"}});
}

class MarkdownPage final : public Page {
 public:
  void AddHeading(int level, absl::string_view text) override {
    AddBlock(absl::StrCat(std::string(level, '#'), " ", MarkdownOf(ShownText(text))));
  }

  void AddParagraph(absl::string_view text, Tone tone) override {
    const bool leads = tone == Tone::kVerdict || tone == Tone::kAlarm;
    AddBlock((leads ? "> " : "") + MarkdownOf(ShownText(text)));
  }

  void AddLines(const std::vector<std::string>& lines) override {
    std::vector<std::string> shown;
    shown.reserve(lines.size());
    for (const std::string& line : lines) shown.push_back(ShownText(line));
    AddCode(shown);
  }

  void AddTable(const ShownTable& table) override {
    const bool has_remarks =
        std::ranges::any_of(table.rows, [](const auto& row) { return !row.remarks.empty(); });
    std::string titles = "|";
    std::string rule = "|";
    for (const ShownTable::Column& column : table.columns) {
      absl::StrAppend(&titles, " ", MarkdownCell(column.title, ColumnType::kText), " |");
      rule += AlignsRight(column.type) ? "--:|" : "---|";
    }
    std::string block = has_remarks ? absl::StrCat(titles, " Remarks |\n", rule, "---|")
                                    : absl::StrCat(titles, "\n", rule);
    for (const ShownTable::Row& row : table.rows) {
      block += "\n|";
      for (size_t i = 0; i < table.columns.size(); ++i) {
        absl::StrAppend(&block, " ", MarkdownCell(row.values[i].text, table.columns[i].type), " |");
      }
      if (!has_remarks) continue;
      absl::StrAppend(&block, " ",
                      MarkdownCell(absl::StrJoin(row.remarks, "; "), ColumnType::kText), " |");
    }
    AddBlock(block);
  }

  void AddChart(const Chart& chart) override { AddCode(LinesOf(chart)); }
  void AddTimeline(const TimelinePicture& timeline) override { AddCode(LinesOf(timeline)); }

  std::string Finish() override { return text_; }

 private:
  void AddBlock(absl::string_view block) {
    absl::StrAppend(&text_, text_.empty() ? "" : "\n", block, "\n");
  }

  void AddCode(const std::vector<std::string>& shown) {
    const std::string lines = absl::StrJoin(shown, "\n");
    std::string fence = "```";
    while (absl::StrContains(lines, fence)) fence += '`';
    AddBlock(absl::StrCat(fence, "\n", lines, "\n", fence));
  }

  std::string text_;
};

}  // namespace

std::unique_ptr<Page> NewMarkdownPage() { return std::make_unique<MarkdownPage>(); }

}  // namespace tracectl
