#include "util/compact_integers.h"

#include <bit>
#include <cstring>

namespace tracectl {
namespace {

static_assert(std::endian::native == std::endian::little);

// Calls `work` with an integer of `width` bytes. Returns false if there is no such type.
bool WithIntegerOfWidth(size_t width, const auto& work) {
  if (width == 1) work(int8_t{});
  if (width == 2) work(int16_t{});
  if (width == 4) work(int32_t{});
  if (width == 8) work(int64_t{});
  return std::has_single_bit(width) && width <= 8;
}

}  // namespace

void EncodeCompactIntegers(std::span<const int64_t> values, std::string* bytes) {
  uint64_t magnitudes = 0;
  for (const int64_t value : values) magnitudes |= value ^ (value >> 63);
  const size_t width = std::bit_ceil<size_t>(std::bit_width(magnitudes) / 8 + 1);
  bytes->resize(values.size() * width);
  WithIntegerOfWidth(width, [&]<typename Narrow>(Narrow) {
    char* next = bytes->data();
    for (const int64_t value : values) {
      const auto narrow = static_cast<Narrow>(value);
      std::memcpy(next, &narrow, sizeof narrow);
      next += sizeof narrow;
    }
  });
}

bool DecodeCompactIntegers(absl::string_view bytes, std::span<int64_t> values) {
  if (values.empty()) return bytes.empty();
  if (bytes.size() % values.size() != 0) return false;
  return WithIntegerOfWidth(bytes.size() / values.size(), [&](auto narrow) {
    const char* next = bytes.data();
    for (int64_t& value : values) {
      std::memcpy(&narrow, next, sizeof narrow);
      value = int64_t{narrow};
      next += sizeof narrow;
    }
  });
}

}  // namespace tracectl
