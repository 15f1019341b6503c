#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/types/span.h"
#include "daemon/sql/rows.h"

// Rows as bytes, to be held or sent. A value is a tag of one byte, and then:
//
//   0  NULL          nothing
//   1  integer       its bits, as a varint
//   2  number        likewise
//   3  text          its length as a varint, and its bytes
//   4  listed text   its index in a list that goes with the bytes, as a varint

namespace tracectl {

class RowPacker {
 public:
  // Appends some columns of the cursor's row. Lasting texts are listed.
  void Append(RowCursor& row, absl::Span<const int> columns, std::string* out);

  const std::vector<Datum>& texts() const { return texts_; }

 private:
  std::vector<Datum> texts_;
  absl::flat_hash_map<std::pair<const char*, size_t>, uint32_t> indexes_;
};

// One row that was packed.
class UnpackedRow {
 public:
  // Takes the row from the front of `bytes`, which its texts point into. Returns false if it is
  // malformed.
  bool Read(absl::Span<const int> columns, std::span<const Datum> texts, absl::string_view* bytes);

  Datum& operator[](TableColumn column) { return values_[column]; }

 private:
  std::array<Datum, v1::TableScan::Column_ARRAYSIZE> values_;
};

}  // namespace tracectl
