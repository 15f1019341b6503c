#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "daemon/model/time.h"

namespace tracectl {

// A range, cut into buckets of one length as CountRequest describes.
struct EvenBuckets {
  static absl::StatusOr<EvenBuckets> Cut(TimeRange range, uint32_t count) {
    constexpr uint32_t kMostBuckets = 32768;
    if (count < 1 || count > kMostBuckets) {
      return absl::InvalidArgumentError(absl::StrCat("buckets must be from 1 to ", kMostBuckets));
    }
    int64_t length_ns = 0;
    if (range.begin_ns == kMinTime || range.end_ns == kMaxTime ||
        __builtin_sub_overflow(range.end_ns, range.begin_ns, &length_ns)) {
      return absl::InvalidArgumentError("buckets need a range with both ends");
    }
    return EvenBuckets{range, std::max<int64_t>(length_ns - 1, 0) / count + 1, count};
  }

  // A time outside the range belongs to the nearest bucket.
  size_t IndexOf(int64_t time_ns) const {
    if (time_ns <= range.begin_ns) return 0;
    return time_ns >= range.end_ns ? count - 1 : (time_ns - range.begin_ns) / bucket_ns;
  }

  TimeRange range;
  int64_t bucket_ns = 1;
  uint32_t count = 1;
};

}  // namespace tracectl
