#include "daemon/index/packed_table.h"

#include <bit>

namespace tracectl {

ColumnEncoding PackColumn(std::span<const int64_t> values, std::string* out) {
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
  // A value is read with one 8-byte load, of which up to 7 bits may belong to its neighbour.
  if (width > 56) width = 64;

  char packed[kBlockRows * sizeof(uint64_t) + sizeof(uint64_t)];
  char* next = packed;
  uint64_t pending = 0;
  int pending_bits = 0;
  for (const int64_t value : values) {
    pending |= above_base(value) >> shift << pending_bits;
    pending_bits += width;
    std::memcpy(next, &pending, sizeof pending);
    next += pending_bits / 8;
    pending = width == 64 ? 0 : pending >> (pending_bits / 8 * 8);
    pending_bits %= 8;
  }
  out->append(packed, next - packed + (pending_bits > 0));
  return {base, static_cast<uint8_t>(width), static_cast<uint8_t>(shift)};
}

}  // namespace tracectl
