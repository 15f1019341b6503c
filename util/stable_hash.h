#pragma once

#include <cstdint>

#include "absl/strings/string_view.h"

namespace tracectl {

// FNV-1a. Unlike absl::Hash it is the same in every process and release, so it can be stored.
inline uint64_t StableHash(absl::string_view bytes) {
  uint64_t hash = 0xcbf2'9ce4'8422'2325;
  for (const char byte : bytes) hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100'0000'01b3;
  return hash;
}

}  // namespace tracectl
