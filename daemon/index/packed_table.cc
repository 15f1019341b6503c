#include "daemon/index/packed_table.h"

#include <algorithm>
#include <array>
#include <bit>

#include "util/hot_loop.h"

namespace tracectl {

namespace {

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

}  // namespace tracectl
