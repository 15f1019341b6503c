#include "daemon/index/checked_bytes.h"

#include <isa-l/crc.h>

namespace tracectl {
namespace {

// CRC-32 as gzip computes it, continued from `crc`.
uint32_t ExtendCrc(uint32_t crc, absl::string_view bytes) {
  return crc32_gzip_refl(crc, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
}

}  // namespace

void PageChecksummer::Add(absl::string_view bytes) {
  while (!bytes.empty()) {
    if (size_ % kPageBytes == 0) checksums_.push_back(0);
    const absl::string_view part = bytes.substr(0, kPageBytes - size_ % kPageBytes);
    checksums_.back() = ExtendCrc(checksums_.back(), part);
    size_ += part.size();
    bytes.remove_prefix(part.size());
  }
}

CheckedBytes::CheckedBytes(absl::string_view data, const uint32_t* checksums)
    : data_(data),
      checksums_(checksums),
      verified_(std::make_unique<std::atomic<bool>[]>(PageCount(data.size()))) {}

const char* CheckedBytes::Fail() const {
  damaged_.store(true, std::memory_order_relaxed);
  return nullptr;
}

bool CheckedBytes::Verify(uint64_t page) const {
  if (ExtendCrc(0, data_.substr(page * kPageBytes, kPageBytes)) != checksums_[page]) return false;
  verified_[page].store(true, std::memory_order_relaxed);
  return true;
}

}  // namespace tracectl
