#include <memory>
#include <utility>

#include "absl/strings/match.h"
#include "clients/cli/output_buffer.h"
#include "clients/cli/row_writer.h"
#include "present/tables/json_members.h"

namespace tracectl {
namespace {

bool NeedsQuotes(absl::string_view text) {
  // Spreadsheets of some countries split at semicolons. With no early exit, the loop compiles to
  // vector instructions.
  unsigned char any = 0;
  for (const unsigned char byte : text) {
    any |= static_cast<int>(byte < ' ') | static_cast<int>(byte == '"') |
           static_cast<int>(byte == ',') | static_cast<int>(byte == ';');
  }
  return any != 0;
}

void AppendCsvText(absl::string_view text, std::string* out) {
  // Spreadsheets run a cell that starts like this as a formula, quoted or not.
  const bool formula = !text.empty() && absl::StrContains("=+-@\t\r", text.front());
  const bool quoted = NeedsQuotes(text);
  if (quoted) out->push_back('"');
  if (formula) out->push_back('\'');
  for (size_t quote = 0; quoted && (quote = text.find('"')) != text.npos;
       text.remove_prefix(quote + 1)) {
    out->append(text.data(), quote + 1).push_back('"');
  }
  out->append(text.data(), text.size());
  if (quoted) out->push_back('"');
}

class CsvWriter : public RowWriter {
 public:
  CsvWriter(std::vector<OutputColumn> columns, int fd) : columns_(std::move(columns)), out_(fd) {
    std::vector<Cell> headings;
    headings.reserve(columns_.size());
    for (const OutputColumn& column : columns_) headings.emplace_back(column.key);
    AppendRow(headings);
  }

  absl::Status Write(absl::Span<const Cell> row) override {
    AppendRow(row);
    return out_.FlushIfFull();
  }

  absl::Status Flush() override { return out_.Flush(); }

 private:
  void AppendRow(absl::Span<const Cell> row) {
    std::string& out = out_.text();
    for (size_t i = 0; i < columns_.size(); ++i) {
      if (columns_[i].key.empty()) continue;
      if (const auto* text = std::get_if<absl::string_view>(&row[i].value)) {
        AppendCsvText(*text, &out);
      } else if (!std::holds_alternative<std::monostate>(row[i].value)) {
        AppendJsonScalar(row[i], &out);
      }
      out.push_back(',');
    }
    out.back() = '\n';
  }

  std::vector<OutputColumn> columns_;
  OutputBuffer out_;
};

}  // namespace

std::unique_ptr<RowWriter> NewCsvWriter(std::vector<OutputColumn> columns, int fd) {
  return std::make_unique<CsvWriter>(std::move(columns), fd);
}

}  // namespace tracectl
