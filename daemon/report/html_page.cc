#include <memory>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "daemon/report/html.h"
#include "daemon/report/page.h"

namespace tracectl {
namespace {

// The policy keeps the page inert, whatever might get into it.
constexpr char kHtmlHead[] = R"html(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<style>
:root { color-scheme: light dark; --page: #fff; --ink: #1d2129; --dim: #68707d; --rule: #e2e5ea;
  --well: #f5f6f8; --accent: #2f6fde; --good: #2a9d5c; --bad: #d23b3b; }
@media (prefers-color-scheme: dark) { :root { --page: #17191d; --ink: #e3e6eb; --dim: #98a0ad;
  --rule: #30343c; --well: #20232a; --accent: #6ea3ff; --good: #56c288; --bad: #ff7a7a; } }
body { max-width: 1120px; margin: 32px auto; padding: 0 20px; background: var(--page);
  color: var(--ink); font: 14px/1.5 system-ui, sans-serif; overflow-wrap: break-word; }
h1 { font-size: 22px; margin: 40px 0 4px; }
h2 { font-size: 16px; margin: 32px 0 6px; }
p { margin: 6px 0; }
.aside { color: var(--dim); font-size: 13px; }
.verdict, .alarm { margin: 14px 0 8px; padding: 10px 14px; font-size: 16px; background: var(--well);
  border-left: 4px solid var(--accent); }
.alarm { border-color: var(--bad); }
pre { margin: 8px 0; padding: 8px 14px; background: var(--well); white-space: pre-wrap;
  font: 12.5px/1.5 ui-monospace, monospace; }
.table { margin: 10px 0 14px; overflow-x: auto; }
table { border-collapse: collapse; font-size: 13px; font-variant-numeric: tabular-nums; }
th, td { padding: 3px 10px; border-bottom: 1px solid var(--rule); text-align: left;
  vertical-align: top; white-space: nowrap; }
th { color: var(--dim); font-weight: 600; }
td.text { min-width: 14em; white-space: pre-wrap; overflow-wrap: anywhere; }
.number { text-align: right; }
.bar { background: linear-gradient(var(--accent) 0 0) no-repeat left bottom / var(--bar) 3px;
  background-origin: content-box; }
.bar.good { --accent: var(--good); }
.bar.bad { --accent: var(--bad); }
tr.alarming { color: var(--bad); }
svg { display: block; overflow: visible; width: 100%; font-size: 11px; }
svg text { fill: var(--dim); }
svg .worker { fill: var(--ink); font-weight: 600; }
svg .name { fill: #14171c; pointer-events: none; }
svg .rule { stroke: var(--rule); }
svg .mark { stroke: var(--bad); stroke-width: 2; stroke-dasharray: 5 3; }
svg .curve { fill: none; stroke-width: 1.5; stroke-linejoin: round; stroke-linecap: round; }
.legend { display: inline-block; margin-right: 14px; }
.legend i { display: inline-block; width: 10px; height: 10px; margin-right: 5px; }
@media print { svg, tr { break-inside: avoid; } h2 { break-after: avoid; } }
</style>
)html";

std::string HtmlCell(const ShownTable::Column& column, const ShownTable::Value& value) {
  constexpr size_t kLongestUnbrokenText = 24;
  std::string attributes;
  if (AlignsRight(column.type)) attributes = R"( class="number")";
  if (value.text.size() > kLongestUnbrokenText) attributes = R"( class="text")";
  if (value.bar > 0) {
    const char* const tone = column.bar == Bar::kPlain  ? ""
                             : column.bar == Bar::kGood ? " good"
                                                        : " bad";
    attributes =
        absl::StrFormat(R"( class="number bar%s" style="--bar:%.0f%%")", tone, 100 * value.bar);
  }
  return absl::StrCat("<td", attributes, ">", EscapeHtml(value.text), "</td>");
}

class HtmlPage final : public Page {
 public:
  void AddHeading(int level, absl::string_view text) override {
    const std::string html = EscapeHtml(ShownText(text));
    if (title_.empty()) title_ = html;
    absl::StrAppend(&body_, "<h", level, ">", html, "</h", level, ">\n");
  }

  void AddParagraph(absl::string_view text, Tone tone) override {
    constexpr const char* kClasses[] = {"plain", "aside", "verdict", "alarm"};
    absl::StrAppend(&body_, "<p class=\"", kClasses[static_cast<int>(tone)], "\">",
                    EscapeHtml(ShownText(text)), "</p>\n");
  }

  void AddLines(const std::vector<std::string>& lines) override {
    body_ += "<pre>";
    for (const std::string& line : lines)
      absl::StrAppend(&body_, EscapeHtml(ShownText(line)), "\n");
    body_ += "</pre>\n";
  }

  void AddTable(const ShownTable& table) override {
    body_ += "<div class=\"table\"><table>\n<tr>";
    for (const ShownTable::Column& column : table.columns) {
      absl::StrAppend(&body_, AlignsRight(column.type) ? "<th class=\"number\">" : "<th>",
                      EscapeHtml(column.title), "</th>");
    }
    body_ += "</tr>\n";
    for (const ShownTable::Row& row : table.rows) {
      body_ += row.alarming ? "<tr class=\"alarming\">" : "<tr>";
      for (size_t i = 0; i < table.columns.size(); ++i) {
        body_ += HtmlCell(table.columns[i], row.values[i]);
      }
      body_ += "</tr>\n";
      for (const std::string& remark : row.remarks) {
        absl::StrAppend(&body_, R"(<tr><td class="text aside" colspan=")", table.columns.size(),
                        "\">", EscapeHtml(remark), "</td></tr>\n");
      }
    }
    body_ += "</table></div>\n";
  }

  void AddChart(const Chart& chart) override { body_ += SvgOf(chart); }
  void AddTimeline(const TimelinePicture& timeline) override { body_ += SvgOf(timeline); }

  std::string Finish() override {
    return absl::StrCat(kHtmlHead, "<title>", title_, "</title></head><body>\n", body_,
                        "</body></html>\n");
  }

 private:
  std::string title_;
  std::string body_;
};

}  // namespace

std::string EscapeHtml(absl::string_view text) {
  return absl::StrReplaceAll(text,
                             {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}});
}

std::unique_ptr<Page> NewHtmlPage() { return std::make_unique<HtmlPage>(); }

}  // namespace tracectl
