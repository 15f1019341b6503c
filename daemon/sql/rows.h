#pragma once

#include <bit>
#include <compare>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "tracectl/v1/table_scan.pb.h"

// The seam between SQLite and whatever holds the rows: this node's store, or a cluster.

namespace tracectl {

using TableColumn = v1::TableScan::Column;

// One value of a row. It does not own its text.
struct Datum {
  // In SQLite's order. No column holds values of two types, besides NULL.
  enum Type : uint8_t { kNull, kInteger, kNumber, kText };

  static Datum Integer(int64_t value) { return {.type = kInteger, .bits = value}; }
  static Datum IntegerOrNull(std::optional<int64_t> value) {
    return value ? Integer(*value) : Datum();
  }
  static Datum Number(double value) {
    return {.type = kNumber, .bits = std::bit_cast<int64_t>(value)};
  }
  // It lasts until its cursor is used again.
  static Datum Text(absl::string_view text) { return {.type = kText, .text = text}; }
  // It lasts as long as the Tables, so nothing needs to copy it.
  static Datum LastingText(absl::string_view text) {
    return {.type = kText, .lasting = true, .text = text};
  }

  double number() const { return std::bit_cast<double>(bits); }

  // The order is not that of numbers, by which no scan is sorted.
  std::strong_ordering operator<=>(const Datum& other) const {
    if (type != other.type) return type <=> other.type;
    return type == kText ? text.compare(other.text) <=> 0 : bits <=> other.bits;
  }
  bool operator==(const Datum& other) const { return (*this <=> other) == 0; }
  template <typename Hash>
  friend Hash AbslHashValue(Hash hash, const Datum& datum) {
    return Hash::combine(std::move(hash), datum.bits, datum.text);
  }

  Type type = kNull;
  bool lasting = false;
  int64_t bits = 0;
  absl::string_view text;
};

// The rows of one scan. One that is cancelled or fails just ends.
class RowCursor {
 public:
  virtual ~RowCursor() = default;

  // Moves to the first row, or the next. Returns false at the end.
  virtual bool Next() = 0;
  // `column` is one of the scan's.
  virtual Datum Get(TableColumn column) = 0;
};

// The tables of one query, with what its filter selects. Not thread-safe.
class Tables {
 public:
  virtual ~Tables() = default;

  // `scan` must outlive the cursor, and its filter does not apply. Several may be open at once.
  virtual std::unique_ptr<RowCursor> Scan(const v1::TableScan& scan) = 0;

  // Why a scan ended early, if not by cancellation.
  virtual absl::Status status() const { return absl::OkStatus(); }
  // Adds what the scans so far have lacked.
  virtual void ReportGaps(google::protobuf::RepeatedPtrField<v1::Gap>* gaps) const = 0;
};

}  // namespace tracectl
