#pragma once

#include <optional>
#include <string>

#include "daemon/index/checked_bytes.h"

namespace tracectl {

// Bytes with their checksums, as a segment would hold them.
class StoredBytes {
 public:
  explicit StoredBytes(const std::string& bytes) : padded_(bytes + std::string(16, '\0')) {
    checksummer_.Add(bytes);
    checked_.emplace(absl::string_view(padded_.data(), bytes.size()),
                     checksummer_.checksums().data());
  }

  const CheckedBytes& checked() const { return *checked_; }
  void Flip(size_t offset) { padded_[offset] ^= 1; }

 private:
  std::string padded_;
  PageChecksummer checksummer_;
  std::optional<CheckedBytes> checked_;
};

}  // namespace tracectl
