#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

#include "absl/strings/string_view.h"

// An array of signed little-endian integers, all of the least width that holds each: 1, 2, 4 or 8
// bytes. About as small as varints where the values are alike, and several times faster.

namespace tracectl {

// Replaces `bytes`.
void EncodeCompactIntegers(std::span<const int64_t> values, std::string* bytes);

// Fills `values`. Returns false if `bytes` do not hold that many.
bool DecodeCompactIntegers(absl::string_view bytes, std::span<int64_t> values);

}  // namespace tracectl
