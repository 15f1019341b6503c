// What users type as times, ranges and ranks, and the text that tables make of names.

#include <cstdint>
#include <cstdlib>
#include <string>

#include "absl/time/time.h"
#include "clients/common/time_parsing.h"
#include "present/display_text.h"
#include "present/short_name.h"
#include "util/text/duration.h"
#include "util/text/ranks.h"
#include "util/text/units.h"
#include "util/text/utf8.h"

namespace tracectl {
namespace {

void Require(bool holds) {
  if (!holds) std::abort();
}

// A point that parses can be printed, and means the same when it is read again.
void CheckPoint(const v1::TimePoint& point) {
  const absl::TimeZone zone = absl::UTCTimeZone();
  Require(point.after_first_ns() >= 0 && point.before_last_ns() >= 0);
  const int64_t offset_ns = point.after_first_ns() + point.before_last_ns();
  Require(ParseDurationNs(FormatOffset(offset_ns, 9)).value_or(-1) == offset_ns);
  if (point.unix_ns() == INT64_MIN) return;
  const auto date = ParseTimePoint(FormatDateTime(point.unix_ns(), 9, zone), zone);
  Require(date.ok() && date->unix_ns() == point.unix_ns());
}

void CheckArgument(absl::string_view text) {
  if (const auto range = ParseRange(text, absl::FixedTimeZone(8 * 3600)); range.ok()) {
    CheckPoint(range->begin());
    CheckPoint(range->end());
  }
  if (const auto ranks = ParseRanks(text); ranks.ok()) {
    Require(ParseRanks(FormatRanks(*ranks)) == ranks);
  }

  const std::string shown = EscapeControls(ShortenName(text));
  Require(shown == ToValidUtf8(shown) && shown == EscapeControls(shown));
  const int columns = text.size() % 40;
  for (const Cut cut : {Cut::kEnd, Cut::kStart}) {
    Require(DisplayWidth(FitToWidth(shown, columns, cut)) <= columns);
  }
}

}  // namespace
}  // namespace tracectl

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  tracectl::CheckArgument({reinterpret_cast<const char*>(data), size});
  return 0;
}
