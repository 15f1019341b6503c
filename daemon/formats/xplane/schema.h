#pragma once

#include <cstdint>

// The fields that are read of the messages in XLA's xplane.proto.

namespace tracectl::xplane {

struct XSpace {
  enum : uint8_t { kPlane = 1, kError = 2, kWarning = 3, kHostname = 4 };
};
struct XPlane {
  enum : uint8_t {
    kId = 1,
    kName = 2,
    kLine = 3,
    kEventMetadata = 4,
    kStatMetadata = 5,
    kStat = 6
  };
};
struct XLine {
  enum : uint8_t { kId = 1, kName = 2, kTimestampNs = 3, kEvent = 4, kDisplayName = 11 };
};
struct XEvent {
  enum : uint8_t { kMetadataId = 1, kOffsetPs = 2, kDurationPs = 3, kStat = 4, kOccurrences = 5 };
};
struct XStat {
  enum : uint8_t { kMetadataId = 1, kDouble = 2, kUint = 3, kInt = 4, kString = 5, kReference = 7 };
};
// Of an event or a stat.
struct XMetadata {
  enum : uint8_t { kName = 2, kDisplayName = 4, kStat = 5 };
};
struct MapEntry {
  enum : uint8_t { kKey = 1, kValue = 2 };
};

}  // namespace tracectl::xplane
