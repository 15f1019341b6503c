#include "clients/common/time_parsing.h"

#include <limits>
#include <optional>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "util/status_macros.h"

namespace tracectl {
namespace {

absl::Status BadTime(absl::string_view text, absl::string_view problem) {
  return absl::InvalidArgumentError(absl::StrCat("'", text, "' ", problem));
}

bool FitsInNanoseconds(absl::Duration duration) {
  return absl::AbsDuration(duration) <= absl::Nanoseconds(std::numeric_limits<int64_t>::max());
}

// Tables write "2m 05s" and "1.50 ms", and other tools either of two signs for micro.
std::string Compacted(absl::string_view text) {
  std::string compact;
  for (const absl::string_view word : absl::StrSplit(text, ' ', absl::SkipEmpty())) {
    const bool splits_number =
        !compact.empty() && absl::ascii_isdigit(compact.back()) && absl::ascii_isdigit(word[0]);
    absl::StrAppend(&compact, splits_number ? " " : "", word);
  }
  return absl::StrReplaceAll(compact, {{"\u00b5", "u"}, {"\u03bc", "u"}, {"min", "m"}});
}

// Abseil's syntax without its signs and "inf", and with days.
std::optional<absl::Duration> ParseUnsignedDuration(absl::string_view text) {
  if (text.empty() || text.find_first_not_of("0123456789.dhmnsu") != text.npos) return std::nullopt;
  absl::Duration days;
  if (const size_t unit = text.find('d'); unit != text.npos) {
    const absl::string_view number = text.substr(0, unit);
    if (number.find_first_not_of("0123456789.") != text.npos ||
        !absl::ParseDuration(absl::StrCat(number, "h"), &days)) {
      return std::nullopt;
    }
    text.remove_prefix(unit + 1);
  }
  absl::Duration rest;
  if (!text.empty() && !absl::ParseDuration(text, &rest)) return std::nullopt;
  return days * 24 + rest;
}

absl::StatusOr<int64_t> ParseDateNs(absl::string_view text, absl::TimeZone zone) {
  // Logs write a space for the T, and Python's a comma for the point.
  const std::string iso = absl::StrReplaceAll(text, {{",", "."}, {"T", " "}});
  for (const char* format : {"%Y-%m-%d %H:%M:%E*S", "%Y-%m-%d %H:%M", "%Y-%m-%d"}) {
    for (const char* offset : {"", " %Ez"}) {
      absl::Time time;
      if (!absl::ParseTime(absl::StrCat(format, offset), iso, zone, &time, nullptr)) continue;
      if (!FitsInNanoseconds(time - absl::UnixEpoch())) {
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

absl::StatusOr<int64_t> ParseDurationNs(absl::string_view text) {
  const std::string compact = Compacted(text);
  const std::optional<absl::Duration> duration = ParseUnsignedDuration(compact);
  if (!duration && ParseUnsignedDuration(compact + "h")) {
    return BadTime(text, "needs a unit: ns, us, ms, s, m, h or d");
  }
  if (!duration)
    return BadTime(text, "is not a length of time; write it like 250us, 1.5s or 1h30m");
  if (!FitsInNanoseconds(*duration)) return BadTime(text, "is over the limit of 292 years");
  return absl::ToInt64Nanoseconds(*duration);
}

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
