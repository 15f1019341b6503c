#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "daemon/report/pictures.h"
#include "present/tables/table.h"

namespace tracectl {

// A table's first rows as people read them, masked and with control characters escaped.
struct ShownTable {
  struct Column {
    std::string title;
    ColumnType type;
    Bar bar;
  };
  struct Value {
    std::string text;
    double bar = 0;  // From 0 to 1.
  };
  struct Row {
    std::vector<Value> values;
    bool alarming = false;
    std::vector<std::string> remarks;
  };

  // Times count from `origin_ns`.
  static ShownTable Of(const OutputTable& table, size_t most_rows, int64_t origin_ns);

  std::vector<Column> columns;
  std::vector<Row> rows;
  size_t rows_left_out = 0;
};

// Users' text with its secrets masked, its control characters escaped, and cut to `most_columns`.
std::string ShownText(absl::string_view text, int most_columns = 2000);

// A report in one format, written from top to bottom. It takes any text, and keeps it text.
class Page {
 public:
  enum class Tone { kPlain, kAside, kVerdict, kAlarm };

  virtual ~Page() = default;

  // Level 1 is a run, and 2 a section.
  virtual void AddHeading(int level, absl::string_view text) = 0;
  virtual void AddParagraph(absl::string_view text, Tone tone) = 0;
  // Lines of a log or a stack.
  virtual void AddLines(const std::vector<std::string>& lines) = 0;
  virtual void AddTable(const ShownTable& table) = 0;
  virtual void AddChart(const Chart& chart) = 0;
  virtual void AddTimeline(const TimelinePicture& timeline) = 0;

  // Returns the whole file.
  virtual std::string Finish() = 0;
};

std::unique_ptr<Page> NewHtmlPage();
std::unique_ptr<Page> NewMarkdownPage();

}  // namespace tracectl
