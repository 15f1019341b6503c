#include <algorithm>
#include <memory>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/ascii.h"
#include "clients/cli/output_buffer.h"
#include "clients/cli/row_writer.h"
#include "present/display_text.h"
#include "util/status_macros.h"
#include "util/system/local_zone.h"
#include "util/text/units.h"

namespace tracectl {
namespace {

constexpr size_t kRowsPerPage = 2000;
constexpr int kColumnGap = 2;
// A column is not cut narrower than this, even if lines then wrap.
constexpr int kMinCutWidth = 10;
// With no terminal nothing is cut, but one enormous value must not pad all rows to its length.
constexpr int kMaxPaddedWidth = 300;

// Lays out a page of rows at a time. Columns only ever grow, so pages line up as far as they can.
class TableWriter : public RowWriter {
 public:
  TableWriter(std::vector<OutputColumn> columns, TableOptions options, int fd)
      : options_(options), out_(fd) {
    for (size_t i = 0; i < columns.size(); ++i) {
      if (columns[i].title.empty()) continue;
      absl::AsciiStrToUpper(&columns[i].title);
      const int width = DisplayWidth(columns[i].title);
      const bool shown = !columns[i].optional;
      columns_.push_back({std::move(columns[i]), i, width, width, shown});
    }
  }

  absl::Status Write(absl::Span<const Cell> row) override {
    std::vector<std::string>& texts = page_.emplace_back();
    texts.reserve(columns_.size());
    for (TableColumn& column : columns_) {
      const std::string& text = texts.emplace_back(TextOf(row[column.index], column.output.type));
      column.wanted_width = std::max(column.wanted_width, DisplayWidth(text));
      if (!text.empty() && !column.shown) column.shown = needs_titles_ = true;
    }
    return page_.size() < kRowsPerPage ? absl::OkStatus() : Flush();
  }

  absl::Status Flush() override {
    if (page_.empty()) return absl::OkStatus();
    FitColumns();
    short_names_.clear();
    if (std::exchange(needs_titles_, false)) {
      std::vector<std::string> titles;
      titles.reserve(columns_.size());
      for (const TableColumn& column : columns_) titles.push_back(column.output.title);
      AppendLine(titles);
    }
    for (const std::vector<std::string>& texts : std::exchange(page_, {})) {
      AppendLine(texts);
      RETURN_IF_ERROR(out_.FlushIfFull());
    }
    return out_.Flush();
  }

 private:
  struct TableColumn {
    OutputColumn output;
    size_t index;  // In a row.
    int wanted_width;
    int width;
    bool shown;
  };

  std::string TextOf(const Cell& cell, ColumnType type) {
    const auto event_time = [this](int64_t unix_ns) { return EventTimeText(unix_ns); };
    const auto* text = std::get_if<absl::string_view>(&cell.value);
    if (type != ColumnType::kName || text == nullptr) return FormatCell(cell, type, event_time);
    // A trace repeats few names very often.
    const auto [entry, is_new] = short_names_.try_emplace(*text);
    if (is_new) entry->second = FormatCell(cell, type, event_time);
    return entry->second;
  }

  std::string EventTimeText(int64_t unix_ns) const {
    // A stray time before the origin has no offset that --range would read.
    if (int64_t offset_ns = 0; options_.origin_ns && unix_ns >= *options_.origin_ns &&
                               !__builtin_sub_overflow(unix_ns, *options_.origin_ns, &offset_ns)) {
      return FormatOffset(offset_ns, /*decimals=*/6);
    }
    return FormatDateTime(unix_ns, /*decimals=*/6, LocalZone());
  }

  // Gives the columns that may be cut one limit, the greatest at which a line fits.
  void FitColumns() {
    for (int limit = options_.width.value_or(kMaxPaddedWidth);; --limit) {
      int line_width = -kColumnGap;
      for (TableColumn& column : columns_) {
        column.width = column.wanted_width;
        if (MayBeCut(column.output.type)) column.width = std::min(column.width, limit);
        if (column.shown) line_width += column.width + kColumnGap;
      }
      if (!options_.width || line_width <= *options_.width || limit <= kMinCutWidth) return;
    }
  }

  void AppendLine(const std::vector<std::string>& texts) {
    std::string& out = out_.text();
    size_t spaces = 0;  // Held back, so that no line ends in any.
    for (size_t i = 0; i < columns_.size(); ++i) {
      const TableColumn& column = columns_[i];
      if (!column.shown) continue;
      const ColumnType type = column.output.type;
      const std::string text = options_.width
                                   ? FitToWidth(texts[i], column.width,
                                                type == ColumnType::kPath ? Cut::kStart : Cut::kEnd)
                                   : texts[i];
      const int padding = std::max(0, column.width - DisplayWidth(text));
      if (AlignsRight(type)) spaces += padding;
      if (!text.empty()) out.append(std::exchange(spaces, 0), ' ').append(text);
      spaces += kColumnGap + (AlignsRight(type) ? 0 : padding);
    }
    out.push_back('\n');
  }

  const TableOptions options_;

  std::vector<TableColumn> columns_;
  std::vector<std::vector<std::string>> page_;
  absl::flat_hash_map<std::string, std::string> short_names_;  // Of this page.
  bool needs_titles_ = true;
  OutputBuffer out_;
};

}  // namespace

std::unique_ptr<RowWriter> NewTableWriter(std::vector<OutputColumn> columns, TableOptions options,
                                          int fd) {
  return std::make_unique<TableWriter>(std::move(columns), options, fd);
}

}  // namespace tracectl
