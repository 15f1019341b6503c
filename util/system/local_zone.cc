#include "util/system/local_zone.h"

#include <algorithm>
#include <cstdlib>
#include <ctime>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"

namespace tracectl {
namespace {

// Empty if $TZ is unset, or names a zone.
absl::string_view TzThatNamesNoZone() {
  const absl::string_view tz = absl::StripPrefix(absl::NullSafeStringView(getenv("TZ")), ":");
  absl::TimeZone zone;
  return tz.empty() || absl::LoadTimeZone(tz, &zone) ? absl::string_view() : tz;
}

}  // namespace

absl::TimeZone LocalZone() {
  static const absl::TimeZone local = [] {
    if (TzThatNamesNoZone().empty()) return absl::LocalTimeZone();
    const time_t now = time(nullptr);
    tm fields = {};
    localtime_r(&now, &fields);
    return absl::FixedTimeZone(static_cast<int>(fields.tm_gmtoff));
  }();
  return local;
}

std::string LocalZoneWarning() {
  const absl::string_view tz = TzThatNamesNoZone();
  if (tz.empty() || std::ranges::any_of(tz, absl::ascii_isdigit)) return "";
  return absl::StrCat("TZ=", tz, " is no time zone that this machine knows, so times with no zone ",
                      "are taken for UTC; use a name such as Asia/Shanghai, and install tzdata");
}

}  // namespace tracectl
