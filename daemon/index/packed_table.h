#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <ranges>
#include <span>
#include <string>
#include <vector>

#include "daemon/index/checked_bytes.h"

namespace tracectl {

// A packed table has columns of int64, cut into blocks of rows. Each column of each block stores
// only the bits in which its values differ, so any one value is still read in O(1):
//
//   value = base + (bits << shift)
inline constexpr uint32_t kBlockRows = 128;

inline uint32_t BlockCount(uint32_t rows) { return rows / kBlockRows + (rows % kBlockRows != 0); }

struct ColumnEncoding {
  int64_t base = 0;
  uint8_t width = 0;
  uint8_t shift = 0;
};

// Appends the bits of at most kBlockRows values, and says how to read them back.
ColumnEncoding PackColumn(std::span<const int64_t> values, std::string* out);

// One column of one block.
class PackedColumn {
 public:
  PackedColumn() = default;
  PackedColumn(const char* bits, ColumnEncoding encoding)
      : bits_(bits),
        base_(encoding.base),
        mask_(encoding.width >= 64 ? ~uint64_t{0} : (uint64_t{1} << encoding.width) - 1),
        width_(encoding.width),
        shift_(encoding.shift % 64) {}

  int64_t operator[](uint32_t row) const {
    const uint32_t bit = row * width_;
    uint64_t word = 0;
    std::memcpy(&word, bits_ + bit / 8, sizeof word);
    return static_cast<int64_t>(base_ + (((word >> bit % 8) & mask_) << shift_));
  }

  // Reads `count` rows of four columns, from `first` on, into `out` as four values a row. Several
  // times faster than reading each value by itself.
  static void ReadRows(const std::array<PackedColumn, 4>& columns, uint32_t first, uint32_t count,
                       void* out);

 private:
  const char* bits_ = nullptr;
  uint64_t base_ = 0;
  uint64_t mask_ = 0;
  uint32_t width_ = 0;
  uint32_t shift_ = 0;
};

// A view of a stored table. Cheap to copy.
template <size_t kColumns>
class PackedTable {
 public:
  using Values = std::array<int64_t, kColumns>;

  struct Block {
    uint32_t rows = 0;  // 0 if the block is damaged.
    std::array<PackedColumn, kColumns> columns;
  };

  // Appends a table whose row i is `values_of(i)`, and returns its offset in `out`.
  template <typename ValuesOf>
  static uint64_t Append(uint32_t rows, const ValuesOf& values_of, std::string* out) {
    std::vector<Header> headers(BlockCount(rows));
    const uint64_t offset = AppendArray<Header>(headers, out);
    std::array<std::array<int64_t, kBlockRows>, kColumns> columns;
    for (uint32_t block = 0; block < headers.size(); ++block) {
      const uint32_t count = std::min(kBlockRows, rows - block * kBlockRows);
      for (uint32_t row = 0; row < count; ++row) {
        const Values values = values_of(block * kBlockRows + row);
        for (size_t c = 0; c < kColumns; ++c) columns[c][row] = values[c];
      }
      Header& header = headers[block];
      header.bits_offset = out->size() - offset;
      for (size_t c = 0; c < kColumns; ++c) {
        const ColumnEncoding encoding = PackColumn(std::span(columns[c]).first(count), out);
        header.bases[c] = encoding.base;
        header.widths[c] = encoding.width;
        header.shifts[c] = encoding.shift;
      }
    }
    BytesOf<Header>(headers).copy(out->data() + offset, headers.size() * sizeof(Header));
    return offset;
  }

  PackedTable(const CheckedBytes& bytes, uint64_t offset, uint32_t rows)
      : bytes_(&bytes), offset_(offset), rows_(rows) {}

  uint32_t rows() const { return rows_; }

  // Hints that a small table will be read soon.
  void Prefetch() const {
    for (uint64_t line = 0; line < 6; ++line) bytes_->Prefetch(offset_ + 64 * line);
  }

  Block ReadBlock(uint32_t index) const {
    const Header* header = ReadHeader(index);
    if (header == nullptr) return {};
    const uint32_t rows = std::min(kBlockRows, rows_ - index * kBlockRows);
    std::array<uint32_t, kColumns + 1> offsets = {};
    for (size_t c = 0; c < kColumns; ++c) {
      offsets[c + 1] = offsets[c] + (rows * header->widths[c] + 7) / 8;
    }
    const char* bits = bytes_->Read(offset_ + header->bits_offset, offsets.back());
    if (bits == nullptr) return {};
    Block block{.rows = rows};
    for (size_t c = 0; c < kColumns; ++c) {
      block.columns[c] = {bits + offsets[c],
                          {header->bases[c], header->widths[c], header->shifts[c]}};
    }
    return block;
  }

  // The first row whose first column is at least `value`, in a table sorted by that column.
  uint32_t LowerBound(int64_t value) const {
    // A block's base is its least value, so the headers alone find the block.
    const uint32_t after = FirstWhere(BlockCount(rows_), [&](uint32_t index) {
      const Header* header = ReadHeader(index);
      return header == nullptr || header->bases[0] >= value;
    });
    if (after == 0) return 0;
    const Block block = ReadBlock(after - 1);
    return (after - 1) * kBlockRows +
           FirstWhere(block.rows, [&](uint32_t row) { return block.columns[0][row] >= value; });
  }

 private:
  static constexpr size_t kPaddedColumns = (kColumns + 3) / 4 * 4;

  struct Header {
    uint64_t bits_offset = 0;  // From the start of the table.
    std::array<int64_t, kColumns> bases = {};
    std::array<uint8_t, kPaddedColumns> widths = {};
    std::array<uint8_t, kPaddedColumns> shifts = {};
  };

  template <typename Predicate>
  static uint32_t FirstWhere(uint32_t count, const Predicate& holds) {
    const auto indexes = std::views::iota(0U, count);
    return std::ranges::partition_point(indexes, [&](uint32_t i) { return !holds(i); }) -
           indexes.begin();
  }

  const Header* ReadHeader(uint32_t index) const {
    return bytes_->ReadArray<Header>(offset_ + index * sizeof(Header), 1).data();
  }

  const CheckedBytes* bytes_;
  uint64_t offset_;
  uint32_t rows_;
};

// Reads a table's rows by index, which is fast where neighbouring rows are read in turn.
template <size_t kColumns>
class PackedReader {
 public:
  explicit PackedReader(const PackedTable<kColumns>& table) : table_(table) {}

  // Moves to `row`. Returns false if it is past the end or damaged.
  bool Seek(uint32_t row) {
    if (row >= table_.rows()) return false;
    if (row / kBlockRows != index_) {
      index_ = row / kBlockRows;
      block_ = table_.ReadBlock(index_);
    }
    row_ = row % kBlockRows;
    return block_.rows != 0;
  }

  int64_t operator[](size_t column) const { return block_.columns[column][row_]; }

 private:
  PackedTable<kColumns> table_;
  typename PackedTable<kColumns>::Block block_;
  uint32_t index_ = ~0U;
  uint32_t row_ = 0;
};

}  // namespace tracectl
