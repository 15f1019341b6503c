#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "daemon/formats/log/time/stamp.h"

namespace tracectl {

// How the text that a rule captures as its time is read.
class TimeFormat {
 public:
  // Any form that FindLeadingStamp knows.
  TimeFormat() = default;

  // `name` is "elapsed", or unix, relative or monotonic with a unit, such as "unix_ms".
  static std::optional<TimeFormat> Named(absl::string_view name);
  // A format of Python's strptime.
  static absl::StatusOr<TimeFormat> Strptime(absl::string_view format);

  // Gives nothing unless `text` is a time in this format.
  Stamp Parse(absl::string_view text) const;

 private:
  enum class Style : uint8_t { kKnownForms, kNumber, kStopwatch, kStrptime };

  // Most formats are zero-padded numbers at fixed places, with a fraction at the end or none.
  struct FixedLayout {
    static std::optional<FixedLayout> Of(absl::string_view format);
    Stamp Read(absl::string_view text) const;

    std::string lowest;  // For each byte before the fraction, the range that it must lie in.
    std::string highest;
    std::array<uint8_t, 6> starts;  // Of the year, month, day, hour, minute and second.
    bool has_fraction = false;
  };

  Style style_ = Style::kKnownForms;
  Stamp::Kind kind_ = Stamp::Kind::kAbsolute;  // Of a number.
  int digits_to_ns_ = 0;                       // Of a number: 6 for milliseconds.
  std::string format_;
  std::optional<FixedLayout> fixed_;
};

}  // namespace tracectl
