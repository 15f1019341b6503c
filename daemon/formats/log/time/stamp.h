#pragma once

#include <cstdint>
#include <optional>

#include "absl/strings/string_view.h"
#include "util/time_units.h"

namespace tracectl {

// In 2112. No time of a log is later, so that adding any two cannot overflow.
inline constexpr int64_t kLatestLogTimeNs = 4'500'000'000 * kSecondNs;
// Three years. A longer duration is taken for a misreading.
inline constexpr double kMaxLogSeconds = 1e8;

// The year that stands in for a missing one. It has a 29 February.
inline constexpr int kPlaceholderYear = 2000;

// A time as a line gives it, or none. LogClock supplies what is missing. Unlike an optional, it
// fits in two registers, which matters at several for each line.
struct Stamp {
  enum class Kind : uint8_t {
    kNone,
    kAbsolute,   // Since the Unix epoch.
    kLocal,      // A date and time in an unknown zone, counted as if that were UTC.
    kNoYear,     // Like kLocal, in kPlaceholderYear.
    kNoDate,     // Since local midnight.
    kRelative,   // Since an unknown origin.
    kMonotonic,  // Since the machine started.
    kElapsed,    // Since a stopwatch, such as a progress bar's, was last reset.
  };

  int64_t ns = 0;
  Kind kind = Kind::kNone;
  bool whole_seconds = false;  // So the true time may be up to a second later.

  explicit operator bool() const { return kind != Kind::kNone; }
};

// The fields of a date and time, as they are read.
struct StampFields {
  static constexpr int kAbsent = -1;

  // Gives nothing if a field is out of range.
  Stamp ToStamp() const;

  // Each of these reads from the front of `text`, and leaves it alone if it returns false.
  bool TakeFraction(absl::string_view* text);   // Digits after the point.
  bool TakeZone(absl::string_view* text);       // Z, +08:00 or +0800.
  bool TakeHalfOfDay(absl::string_view* text);  // AM or PM, which `hour` must precede.

  int year = kAbsent;
  int month = kAbsent;
  int day = kAbsent;
  int hour = 0;
  int minute = 0;
  int second = 0;
  int nanosecond = kAbsent;
  std::optional<int> utc_offset_minutes;
};

// Finds the stamp with which a logging library opens a line, after any tags in brackets and one
// word in capitals. A date further along, which the message merely mentions, does not count.
//   2024-06-20 15:39:15,040    2024/06/20T15:39:15.5+08:00    06/20/2024 03:39:15 PM
//   06-20 15:39:15             W0620 15:39:15.802000          [E620 15:39:15.050097785
Stamp FindLeadingStamp(absl::string_view message);

// Finds a stamp after any words, in a line whose message starts at `message_at`. It is taken for a
// logging library's only if a level follows it, before the message or as its start.
Stamp FindStampInHeader(absl::string_view line, size_t message_at);

}  // namespace tracectl
