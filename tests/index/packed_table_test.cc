#include "daemon/index/packed_table.h"

#include <algorithm>
#include <random>

#include "gtest/gtest.h"
#include "tests/index/stored_bytes.h"

namespace tracectl {
namespace {

using Table = PackedTable<2>;

TEST(PackedTableTest, ReadsBackValuesOfEveryWidthAndFindsLowerBounds) {
  for (int width = 0; width <= 64; ++width) {
    std::mt19937_64 random(width);
    const auto draw = [&] {
      return static_cast<int64_t>(width == 0 ? 7 : random() >> (64 - width));
    };
    std::vector<Table::Values> rows(1 + random() % (3 * kBlockRows));
    for (Table::Values& row : rows) {
      row = {draw(), static_cast<int64_t>(static_cast<uint64_t>(draw()) << width % 13)};
    }
    std::ranges::sort(rows);
    std::string text = "odd";
    const uint64_t offset = Table::Append(rows.size(), [&](uint32_t i) { return rows[i]; }, &text);
    const StoredBytes stored(text);
    const Table table(stored.checked(), offset, rows.size());

    PackedReader<2> reader(table);
    for (uint32_t i = 0; i < rows.size(); ++i) {
      ASSERT_TRUE(reader.Seek(i));
      ASSERT_EQ((Table::Values{reader[0], reader[1]}), rows[i]) << "width " << width;
      const int64_t probe = i % 2 == 0 ? rows[i][0] : draw();
      ASSERT_EQ(table.LowerBound(probe),
                std::ranges::count_if(rows, [&](auto& row) { return row[0] < probe; }));
    }
    EXPECT_FALSE(reader.Seek(rows.size()));
  }
}

TEST(PackedTableTest, ReadsAnyRunOfRowsAtOnce) {
  using WideTable = PackedTable<4>;
  for (int width = 1; width <= 64; ++width) {
    std::mt19937_64 random(width);
    const auto draw = [&](int bits) { return static_cast<int64_t>(random() >> (64 - bits)); };
    std::vector<WideTable::Values> rows(kBlockRows);
    for (WideTable::Values& row : rows) row = {draw(width), draw(65 - width), 7, draw(9) * 64};
    std::string text;
    WideTable::Append(rows.size(), [&](uint32_t i) { return rows[i]; }, &text);
    const StoredBytes stored(text);
    const WideTable::Block block = WideTable(stored.checked(), 0, rows.size()).ReadBlock(0);
    for (const uint32_t first : {0U, 1 + static_cast<uint32_t>(random() % (kBlockRows - 1))}) {
      const uint32_t count = first == 0 ? kBlockRows : 1 + random() % (kBlockRows - first);
      std::vector<WideTable::Values> read(count);
      PackedColumn::ReadRows(block.columns, first, count, read.data());
      EXPECT_EQ(read, std::vector(rows.begin() + first, rows.begin() + first + count)) << width;
    }
  }
}

TEST(PackedTableTest, StoresOnlyTheBitsThatDiffer) {
  std::vector<int64_t> values(kBlockRows);
  for (size_t i = 0; i < values.size(); ++i) values[i] = 1'700'000'000'000'000'000 + i * 1024;
  std::string bits;
  const ColumnEncoding encoding = PackColumn(values, &bits);
  EXPECT_EQ(encoding.width, 7);
  EXPECT_EQ(encoding.shift, 10);
  EXPECT_EQ(bits.size(), kBlockRows * 7 / 8);
}

TEST(CheckedBytesTest, RefusesOnlyTheDamagedPage) {
  StoredBytes stored(std::string(3 * kPageBytes - 100, 'x'));
  stored.Flip(kPageBytes + 5);
  EXPECT_NE(stored.checked().Read(0, kPageBytes), nullptr);
  EXPECT_NE(stored.checked().Read(2 * kPageBytes, kPageBytes - 100), nullptr);
  EXPECT_FALSE(stored.checked().damaged());
  EXPECT_EQ(stored.checked().Read(kPageBytes - 1, 2), nullptr);
  EXPECT_TRUE(stored.checked().damaged());
  EXPECT_EQ(stored.checked().Read(2 * kPageBytes, kPageBytes), nullptr);
}

}  // namespace
}  // namespace tracectl
