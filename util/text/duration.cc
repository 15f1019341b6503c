#include "util/text/duration.h"

#include <optional>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/time/time.h"

namespace tracectl {
namespace {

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

}  // namespace

absl::StatusOr<int64_t> ParseDurationNs(absl::string_view text) {
  const auto error = [text](absl::string_view problem) {
    return absl::InvalidArgumentError(absl::StrCat("'", text, "' ", problem));
  };
  const std::string compact = Compacted(text);
  const std::optional<absl::Duration> duration = ParseUnsignedDuration(compact);
  if (!duration && ParseUnsignedDuration(compact + "h")) {
    return error("needs a unit: ns, us, ms, s, m, h or d");
  }
  if (!duration) return error("is not a length of time; write it like 250us, 1.5s or 1h30m");
  if (*duration > absl::Nanoseconds(INT64_MAX)) return error("is over the limit of 292 years");
  return absl::ToInt64Nanoseconds(*duration);
}

}  // namespace tracectl
