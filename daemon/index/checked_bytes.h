#pragma once

#include <atomic>
#include <bit>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "absl/strings/string_view.h"

namespace tracectl {

inline constexpr uint64_t kPageBytes = 4096;

inline uint64_t PageCount(uint64_t bytes) { return (bytes + kPageBytes - 1) / kPageBytes; }

// Computes the checksum of each page of a stream of bytes.
class PageChecksummer {
 public:
  void Add(absl::string_view bytes);

  uint64_t size() const { return size_; }
  // The last page may be short.
  const std::vector<uint32_t>& checksums() const { return checksums_; }

 private:
  uint64_t size_ = 0;
  std::vector<uint32_t> checksums_;
};

// Stored bytes that may have been damaged. Each page is verified the first time it is read, so
// opening costs nothing and a query pays only for what it touches. Thread-safe.
class CheckedBytes {
 public:
  // Both are borrowed. `data` is aligned to 8 bytes, and 8 more bytes after it are readable.
  CheckedBytes(absl::string_view data, const uint32_t* checksums);

  // Returns null, and becomes damaged(), if the bytes are out of bounds or fail their checksum.
  const char* Read(uint64_t offset, uint64_t size) const {
    if (offset > data_.size() || size > data_.size() - offset) return Fail();
    for (uint64_t page = offset / kPageBytes; page * kPageBytes < offset + size; ++page) {
      if (!verified_[page].load(std::memory_order_relaxed) && !Verify(page)) return Fail();
    }
    return data_.data() + offset;
  }

  // Returns `count` objects, or on failure none.
  template <typename T>
  std::span<const T> ReadArray(uint64_t offset, uint64_t count) const {
    const bool plausible = offset % alignof(T) == 0 && count <= data_.size();
    const char* bytes = plausible ? Read(offset, count * sizeof(T)) : Fail();
    if (bytes == nullptr) return {};
    return {reinterpret_cast<const T*>(bytes), count};
  }

  // Hints that the byte will be read soon.
  void Prefetch(uint64_t offset) const {
    if (offset >= data_.size()) return;
    __builtin_prefetch(data_.data() + offset);
    __builtin_prefetch(&verified_[offset / kPageBytes]);
  }

  // Reports bytes that passed their checksum but make no sense. Returns null.
  const char* Fail() const;

  bool damaged() const { return damaged_.load(std::memory_order_relaxed); }
  uint64_t size() const { return data_.size(); }

 private:
  bool Verify(uint64_t page) const;

  const absl::string_view data_;
  const uint32_t* const checksums_;
  const std::unique_ptr<std::atomic<bool>[]> verified_;
  mutable std::atomic<bool> damaged_ = false;
};

// The bytes of `values`, which is how arrays are stored.
template <typename T>
absl::string_view BytesOf(std::span<const T> values) {
  static_assert(std::has_unique_object_representations_v<T>, "padding would be stored");
  static_assert(std::endian::native == std::endian::little, "the format is little-endian");
  return {reinterpret_cast<const char*>(values.data()), values.size_bytes()};
}

// Appends `values` at the next multiple of 8 bytes, and returns that offset.
template <typename T>
uint64_t AppendArray(std::span<const T> values, std::string* out) {
  out->resize((out->size() + 7) / 8 * 8);
  const uint64_t offset = out->size();
  out->append(BytesOf(values).data(), values.size_bytes());
  return offset;
}

}  // namespace tracectl
