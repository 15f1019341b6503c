#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "tracectl/v1/analysis.pb.h"

// Tables as every front end gets them: the CLI writes one as text, csv or jsonl, and the GUI draws
// it. Text is as the user's files have it, and is escaped by whatever shows it.

namespace tracectl {

// What a column holds. People see it as described; scripts get the plain value.
enum class ColumnType {
  kText,       // Cut at its end if there is too little room.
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
  kByteRate,   // Bytes per second, as 1.50 MB/s.
  kDate,       // Nanoseconds since the epoch, to the second.
  kEventTime,  // Nanoseconds since the epoch, to the microsecond.
  kBool,       // yes or no
};

// The bar that a window draws behind a number. All of a table's bars have one scale.
enum class Bar { kNone, kPlain, kGood, kBad, kBadIfPositive };

// For OutputColumn::optional.
inline constexpr bool kAlways = false;
inline constexpr bool kIfAny = true;

struct OutputColumn {
  // Its key in jsonl and its heading in csv. Empty: only people see it.
  std::string key;
  // Its heading for people, as in "Late by". Empty: only scripts get it.
  std::string title;
  ColumnType type = ColumnType::kText;
  // People do not see it if no row has a value for it.
  bool optional = kAlways;
  Bar bar = Bar::kNone;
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
  Cell(const void*) = delete;  // It would pass for a bool.

  // For the optional fields of messages: Cell::If(row.has_rank(), row.rank()).
  static Cell If(bool present, Cell cell) { return present ? cell : Cell(); }

  std::variant<std::monostate, absl::string_view, int64_t, double, bool> value;
};

inline Cell CellUnlessEmpty(const std::string& text) { return Cell::If(!text.empty(), text); }

// A sentence about a row that is too long for a cell.
struct Remark {
  std::string text;
  bool alarming = false;
};

// Valid only during the call that is given it.
struct OutputRow {
  // One for each column.
  absl::Span<const Cell> cells;
  // Where its evidence lies, and whose it is. Each may be null.
  const v1::Spot* spot = nullptr;
  const v1::Worker* worker = nullptr;
  bool alarming = false;
  std::vector<Remark> remarks;
};

using RowSink = absl::FunctionRef<void(const OutputRow&)>;

// It holds no rows, but makes them from a reply, which must outlive it.
struct OutputTable {
  std::vector<OutputColumn> columns;
  std::function<void(RowSink)> for_each_row;
};

// Whether a column holds text of any length, which is cut to fit.
bool MayBeCut(ColumnType type);
bool AlignsRight(ColumnType type);

// A cell as people read it, escaped. Each front end has its own way to write a kEventTime.
std::string FormatCell(const Cell& cell, ColumnType type,
                       absl::FunctionRef<std::string(int64_t unix_ns)> format_event_time);

}  // namespace tracectl
