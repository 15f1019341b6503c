#include "clients/common/time_parsing.h"

#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "util/status_macros.h"
#include "util/text/duration.h"

namespace tracectl {
namespace {

absl::Status BadTime(absl::string_view text, absl::string_view problem) {
  return absl::InvalidArgumentError(absl::StrCat("'", text, "' ", problem));
}

absl::StatusOr<int64_t> ParseDateNs(absl::string_view text, absl::TimeZone zone) {
  // Logs write a space for the T, and Python's a comma for the point.
  const std::string iso = absl::StrReplaceAll(text, {{",", "."}, {"T", " "}});
  for (const char* format : {"%Y-%m-%d %H:%M:%E*S", "%Y-%m-%d %H:%M", "%Y-%m-%d"}) {
    for (const char* offset : {"", " %Ez"}) {
      absl::Time time;
      if (!absl::ParseTime(absl::StrCat(format, offset), iso, zone, &time, nullptr)) continue;
      if (absl::AbsDuration(time - absl::UnixEpoch()) > absl::Nanoseconds(INT64_MAX)) {
        return BadTime(text, "is outside the years 1678 to 2261");
      }
      return absl::ToUnixNanos(time);
    }
  }
  return BadTime(text,
                 "is not a date and time; write it like 2024-04-01T09:44:06.5, or add +08:00");
}

// Only points of one kind can be compared without the events.
bool IsReversed(const v1::Range& range) {
  const v1::TimePoint& begin = range.begin();
  const v1::TimePoint& end = range.end();
  return begin.point_case() == end.point_case() &&
         (begin.unix_ns() > end.unix_ns() || begin.after_first_ns() > end.after_first_ns() ||
          begin.before_last_ns() < end.before_last_ns());
}

}  // namespace

absl::StatusOr<v1::TimePoint> ParseTimePoint(absl::string_view text, absl::TimeZone zone) {
  text = absl::StripAsciiWhitespace(text);
  v1::TimePoint point;
  int64_t ns = 0;
  if (absl::StartsWith(text, "@")) {
    if (!absl::SimpleAtoi(text.substr(1), &ns)) {
      return BadTime(text, "is not whole nanoseconds since 1970, like @1711964646000000000");
    }
    point.set_unix_ns(ns);
  } else if (absl::ConsumePrefix(&text, "-")) {
    ASSIGN_OR_RETURN(ns, ParseDurationNs(text));
    point.set_before_last_ns(ns);
  } else if (text.find_first_of("-:/T") != text.npos) {
    ASSIGN_OR_RETURN(ns, ParseDateNs(text, zone));
    point.set_unix_ns(ns);
  } else if (text.size() > 15 && absl::SimpleAtoi(text, &ns)) {
    return BadTime(text, "needs an @ before it to be nanoseconds since 1970");
  } else {
    ASSIGN_OR_RETURN(ns, ParseDurationNs(absl::StripPrefix(text, "+")));
    point.set_after_first_ns(ns);
  }
  return point;
}

absl::StatusOr<v1::Range> ParseRange(absl::string_view text, absl::TimeZone zone) {
  const size_t dots = text.find("..");
  // With three dots, "1s...2s" would end at .2s.
  if (dots == text.npos || dots != text.rfind("..")) {
    return BadTime(text,
                   "is not a range; put two dots between its ends, like 1s..2s, -5m.. or ..2s");
  }
  const absl::string_view begin = absl::StripAsciiWhitespace(text.substr(0, dots));
  const absl::string_view end = absl::StripAsciiWhitespace(text.substr(dots + 2));
  v1::Range range;
  if (!begin.empty()) {
    ASSIGN_OR_RETURN(*range.mutable_begin(), ParseTimePoint(begin, zone));
  }
  if (!end.empty()) {
    ASSIGN_OR_RETURN(*range.mutable_end(), ParseTimePoint(end, zone));
  }
  if (IsReversed(range)) return BadTime(text, "ends before it begins; swap its ends");
  return range;
}

}  // namespace tracectl
