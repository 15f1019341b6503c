#include "daemon/index/packed_table.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>

#include "util/hot_loop.h"

namespace tracectl {
namespace {

uint64_t TakeWord(const char*& at, uint32_t stride) {
  uint64_t word = 0;
  std::memcpy(&word, at, sizeof word);
  at += stride;
  return word;
}

// A value is read with one 8-byte load, of which up to 7 bits may belong to its neighbour.
constexpr int kMaxPackedBits = 56;

[[gnu::always_inline]] inline ColumnEncoding PackValues(std::span<const int64_t> values,
                                                        std::string* out) {
  int64_t base = values[0];
  int64_t greatest = values[0];
  uint64_t differing = 0;
  for (const int64_t value : values) {
    base = std::min(base, value);
    greatest = std::max(greatest, value);
    differing |= value ^ values[0];
  }
  const auto above_base = [base](int64_t value) {
    return static_cast<uint64_t>(value) - static_cast<uint64_t>(base);
  };
  if (differing == 0) return {.base = base};

  const int shift = std::countr_zero(differing);
  int width = static_cast<int>(std::bit_width(above_base(greatest))) - shift;
  if (width > kMaxPackedBits) width = 64;

  // Joining neighbours is done many at a time, and leaves less for the loop that is not.
  std::array<uint64_t, kBlockRows + 1> words;
  size_t count = values.size();
  for (size_t i = 0; i < count; ++i) words[i] = above_base(values[i]) >> shift;
  int word_bits = width;
  for (; 2 * word_bits <= kMaxPackedBits; word_bits *= 2) {
    words[count] = 0;
    count = (count + 1) / 2;
    std::array<uint64_t, kBlockRows / 2> joined;
    for (size_t i = 0; i < count; ++i) joined[i] = words[2 * i] | words[2 * i + 1] << word_bits;
    std::copy_n(joined.begin(), count, words.begin());
  }

  char packed[kBlockRows * sizeof(uint64_t) + sizeof(uint64_t)];
  char* next = packed;
  uint64_t pending = 0;
  uint32_t pending_bits = 0;
  for (const uint64_t word : std::span(words).first(count)) {
    pending |= word << pending_bits;
    pending_bits += word_bits;
    std::memcpy(next, &pending, sizeof pending);
    next += pending_bits / 8;
    pending = word_bits == 64 ? 0 : pending >> (pending_bits / 8 * 8);
    pending_bits %= 8;
  }
  out->append(packed, (values.size() * width + 7) / 8);
  return {base, static_cast<uint8_t>(width), static_cast<uint8_t>(shift)};
}

}  // namespace

ColumnEncoding PackColumn(std::span<const int64_t> values, std::string* out) {
  return RunHotLoop([&] { return PackValues(values, out); });
}

void PackedColumn::ReadRows(const std::array<PackedColumn, 4>& columns, uint32_t first,
                            uint32_t count, void* out) {
  // A scan goes on to the next block, which follows this one and is about as large.
  if (count == kBlockRows) {
    constexpr ptrdiff_t kCacheLine = 64;
    const char* const end = columns[3].bits_ + columns[3].width_ * kBlockRows / 8;
    for (ptrdiff_t ahead = 0; ahead < end - columns[0].bits_ + kCacheLine; ahead += kCacheLine) {
      __builtin_prefetch(end + ahead);
    }
  }
  // A row is one vector, with a lane for each column.
  using Lanes [[gnu::vector_size(32)]] = uint64_t;
  const auto read = [&]() __attribute__((always_inline)) {
    const auto [a, b, c, d] = columns;
    const Lanes bases = {a.base_, b.base_, c.base_, d.base_};
    const Lanes masks = {a.mask_, b.mask_, c.mask_, d.mask_};
    const Lanes shifts = {a.shift_, b.shift_, c.shift_, d.shift_};
    const Lanes widths = {a.width_, b.width_, c.width_, d.width_};
    char* const rows = static_cast<char*>(out);
    // Rows that are 8 apart begin at the same bit of a byte, and lie `width` bytes apart.
    for (uint64_t phase = 0; phase < std::min(8U, count); ++phase) {
      const Lanes bit = widths * (first + phase);
      const Lanes skipped = bit % 8;
      std::array<const char*, 4> at = {a.bits_ + bit[0] / 8, b.bits_ + bit[1] / 8,
                                       c.bits_ + bit[2] / 8, d.bits_ + bit[3] / 8};
      for (uint64_t row = phase, end = count; row < end; row += 8) {
        const Lanes words = {TakeWord(at[0], a.width_), TakeWord(at[1], b.width_),
                             TakeWord(at[2], c.width_), TakeWord(at[3], d.width_)};
        const Lanes values = bases + (((words >> skipped) & masks) << shifts);
        std::memcpy(rows + row * sizeof values, &values, sizeof values);
      }
    }
  };
  RunHotLoop(read);
}

}  // namespace tracectl
