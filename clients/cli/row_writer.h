#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "absl/status/status.h"
#include "absl/types/span.h"
#include "present/tables/table.h"

namespace tracectl {

enum class OutputFormat { kTable, kJsonl, kCsv, kFolded };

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
