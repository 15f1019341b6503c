#pragma once

#include <concepts>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"

namespace tracectl {

enum class OutputFormat { kTable, kJsonl, kCsv };

// What a column holds. Tables show it as described; scripts get the plain value.
enum class ColumnType {
  kText,       // Cut at its end if the terminal is too narrow.
  kWord,       // Text that is never cut, such as an id or a state.
  kName,       // An event's name: kernels are shortened.
  kPath,       // Cut at its start.
  kJson,       // Text that is already JSON, on one line.
  kInteger,    // 1234, such as a rank or a step.
  kCount,      // 1,234
  kNumber,     // A double.
  kShare,      // A double, where 0.5 shows as 50.0%.
  kDuration,   // Nanoseconds, as 1.50 ms.
  kBytes,      // 1.50 MB
  kDate,       // Nanoseconds since the epoch, to the second.
  kEventTime,  // Nanoseconds since the epoch, to the microsecond; see TableOptions::origin_ns.
  kBool,       // yes or no
};

struct OutputColumn {
  // Its key in jsonl and its heading in csv. Empty: only tables have it.
  std::string key;
  // Its heading in a table. Empty: only scripts get it.
  std::string title;
  ColumnType type = ColumnType::kText;
  // A table leaves it out if no row has a value for it.
  bool optional = false;
};

// One value of a row, or null. It does not own its text.
struct Cell {
  // NOLINTBEGIN(google-explicit-constructor): rows are written as lists of plain values.
  Cell() = default;
  Cell(std::nullopt_t) {}
  Cell(absl::string_view text) : value(text) {}
  Cell(const std::string& text) : value(absl::string_view(text)) {}
  Cell(const char* text) : value(absl::string_view(text)) {}
  Cell(bool truth) : value(truth) {}
  Cell(double number) : value(number) {}
  Cell(std::integral auto integer) : value(static_cast<int64_t>(integer)) {}
  // NOLINTEND(google-explicit-constructor)

  // For the optional fields of messages: Cell::If(row.has_rank(), row.rank()).
  static Cell If(bool present, Cell cell) { return present ? cell : Cell(); }

  std::variant<std::monostate, absl::string_view, int64_t, double, bool> value;
};

// Writes rows in one of the output formats. It holds few of them, however many there are.
class RowWriter {
 public:
  virtual ~RowWriter() = default;

  // `row` has one cell for each column: Write({name, count, std::nullopt}).
  virtual absl::Status Write(absl::Span<const Cell> row) = 0;

  // Writes out what is held back. Call it after the last row, and whenever rows pause.
  virtual absl::Status Flush() = 0;
};

struct TableOptions {
  // The terminal's columns. Unset: nothing is cut to fit.
  std::optional<int> width;
  // What kEventTime counts from. Unset: it shows the date and time.
  std::optional<int64_t> origin_ns;
};

// Each writes to `fd`, which it does not own. A table with no rows is no text at all.
std::unique_ptr<RowWriter> NewTableWriter(std::vector<OutputColumn> columns, TableOptions options,
                                          int fd);
std::unique_ptr<RowWriter> NewJsonlWriter(const std::vector<OutputColumn>& columns, int fd);
std::unique_ptr<RowWriter> NewCsvWriter(std::vector<OutputColumn> columns, int fd);

}  // namespace tracectl
