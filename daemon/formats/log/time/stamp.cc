#include "daemon/formats/log/time/stamp.h"

#include <algorithm>
#include <chrono>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"

namespace tracectl {
namespace {

// How far into a message its time of day may begin.
constexpr size_t kStampReachBytes = 72;

// Whether `text` starts with `shape`, in which 9 stands for any digit and - for - or /.
bool HasShape(absl::string_view text, absl::string_view shape) {
  if (text.size() < shape.size()) return false;
  for (size_t i = 0; i < shape.size(); ++i) {
    const bool fits = shape[i] == '9'   ? absl::ascii_isdigit(text[i])
                      : shape[i] == '-' ? text[i] == '-' || text[i] == '/'
                                        : text[i] == shape[i];
    if (!fits) return false;
  }
  return true;
}

int DigitsAt(absl::string_view text, size_t at, size_t count) {
  int value = 0;
  for (size_t i = at; i < at + count; ++i) value = value * 10 + (text[i] - '0');
  return value;
}

// Reads the date that `head` ends with, and removes it.
bool TakeTrailingDate(absl::string_view* head, StampFields* fields) {
  absl::string_view date;
  const auto take = [&](absl::string_view shape) {
    if (head->size() < shape.size()) return false;
    date = head->substr(head->size() - shape.size());
    if (!HasShape(date, shape)) return false;
    head->remove_suffix(shape.size());
    return true;
  };
  const auto set = [&](int year, int month, int day) {
    fields->year = year;
    fields->month = month;
    fields->day = day;
    return true;
  };
  const auto at = [&](size_t offset, size_t count) { return DigitsAt(date, offset, count); };
  if (take("9999-99-99")) return set(at(0, 4), at(5, 2), at(8, 2));
  if (take("99-99-9999")) return set(at(6, 4), at(0, 2), at(3, 2));
  if (take("99-99")) return set(StampFields::kAbsent, at(0, 2), at(3, 2));

  // glog's forms follow a letter for the level. PyTorch's C++ does not pad the month.
  const bool found = (take("99999999") && set(at(0, 4), at(4, 2), at(6, 2))) ||
                     (take("9999") && set(StampFields::kAbsent, at(0, 2), at(2, 2))) ||
                     (take("999") && set(StampFields::kAbsent, at(0, 1), at(1, 2)));
  return found && !head->empty() && absl::StrContains("VIWEF", head->back());
}

bool HoldsOnlyTags(absl::string_view head) {
  int depth = 0;
  int words = 0;
  bool in_word = false;
  for (const char c : head) {
    const bool capital = depth == 0 && absl::ascii_isupper(c);
    words += capital && !in_word;
    in_word = capital;
    if (c == '[') {
      ++depth;
    } else if (depth > 0) {
      depth -= c == ']';
    } else if (!capital && c != ' ' && c != ':' && c != '|' && c != '-') {
      return false;
    }
  }
  return words <= 1;
}

enum class Preceded : uint8_t { kByTags, kByAnything };

Stamp ReadStampAround(absl::string_view message, size_t time_at, Preceded preceded) {
  StampFields fields;
  absl::string_view head = message.substr(0, time_at - 1);
  if (!absl::StrContains(" T_", message[time_at - 1]) || !TakeTrailingDate(&head, &fields) ||
      (preceded == Preceded::kByTags && !HoldsOnlyTags(head))) {
    return {};
  }
  fields.hour = DigitsAt(message, time_at, 2);
  fields.minute = DigitsAt(message, time_at + 3, 2);
  fields.second = DigitsAt(message, time_at + 6, 2);
  absl::string_view rest = message.substr(time_at + 8);
  if (HasShape(rest, ".9") || HasShape(rest, ",9")) {
    rest.remove_prefix(1);
    fields.TakeFraction(&rest);
  }
  if (!fields.TakeZone(&rest) && absl::ConsumePrefix(&rest, " ") && !fields.TakeZone(&rest)) {
    const bool is_a_word = rest.size() == 2 || (rest.size() > 2 && !absl::ascii_isalnum(rest[2]));
    if (is_a_word) fields.TakeHalfOfDay(&rest);
  }
  return fields.ToStamp();
}

Stamp FindStamp(absl::string_view message, size_t reach_bytes, Preceded preceded) {
  const absl::string_view head = message.substr(0, reach_bytes);
  constexpr size_t kFirstColon = sizeof "E620 15" - 1;
  for (size_t colon = head.find(':', kFirstColon); colon != absl::string_view::npos;
       colon = head.find(':', colon + 1)) {
    if (HasShape(message.substr(colon - 2), "99:99:99")) {
      return ReadStampAround(message, colon - 2, preceded);
    }
  }
  return {};
}

}  // namespace

Stamp StampFields::ToStamp() const {
  if (hour > 23 || minute > 59 || second > 61) return {};
  Stamp stamp = {.kind = Stamp::Kind::kNoDate, .whole_seconds = nanosecond == kAbsent};
  stamp.ns = (hour * 3600 + minute * 60 + second) * kSecondNs;
  if (nanosecond != kAbsent) stamp.ns += nanosecond;
  if (year == kAbsent && month == kAbsent && day == kAbsent) return stamp;

  const std::chrono::year_month_day date(
      std::chrono::year(year == kAbsent ? kPlaceholderYear : year),
      std::chrono::month(month == kAbsent ? 1 : month), std::chrono::day(day == kAbsent ? 1 : day));
  if (!date.ok() || (year != kAbsent && (year < 1900 || year > 2100))) return {};
  stamp.ns += std::chrono::sys_days(date).time_since_epoch().count() * kDayNs;
  stamp.kind = year == kAbsent ? Stamp::Kind::kNoYear : Stamp::Kind::kLocal;
  if (year != kAbsent && utc_offset_minutes) {
    stamp.kind = Stamp::Kind::kAbsolute;
    stamp.ns -= *utc_offset_minutes * 60 * kSecondNs;
  }
  return stamp;
}

bool StampFields::TakeFraction(absl::string_view* text) {
  static constexpr int kDigitNs[] = {100'000'000, 10'000'000, 1'000'000, 100'000, 10'000,
                                     1'000,       100,        10,        1};
  size_t digits = 0;
  int ns = 0;
  for (; digits < text->size() && absl::ascii_isdigit((*text)[digits]); ++digits) {
    if (digits < std::size(kDigitNs)) ns += ((*text)[digits] - '0') * kDigitNs[digits];
  }
  if (digits == 0) return false;
  text->remove_prefix(digits);
  nanosecond = ns;
  return true;
}

bool StampFields::TakeZone(absl::string_view* text) {
  if (text->empty()) return false;
  const char first = text->front();
  const absl::string_view rest = text->substr(1);
  if (first == 'Z' && (rest.empty() || !absl::ascii_isalpha(rest[0]))) {
    utc_offset_minutes = 0;
    *text = rest;
    return true;
  }
  if (first != '+' && first != '-') return false;
  const size_t length = HasShape(rest, "99:99") ? 5 : HasShape(rest, "9999") ? 4 : 0;
  if (length == 0 || HasShape(rest.substr(length), "9")) return false;
  const int minutes = DigitsAt(rest, 0, 2) * 60 + DigitsAt(rest, length - 2, 2);
  if (minutes > 14 * 60 || minutes % 15 != 0) return false;  // It is a pid, say.
  utc_offset_minutes = first == '-' ? -minutes : minutes;
  *text = rest.substr(length);
  return true;
}

bool StampFields::TakeHalfOfDay(absl::string_view* text) {
  if (text->size() < 2 || absl::ascii_toupper((*text)[1]) != 'M') return false;
  const char half = absl::ascii_toupper(text->front());
  if (half != 'A' && half != 'P') return false;
  if (hour <= 12) hour = hour % 12 + (half == 'P' ? 12 : 0);
  text->remove_prefix(2);
  return true;
}

Stamp FindLeadingStamp(absl::string_view message) {
  if (message.empty() || absl::ascii_islower(message[0])) return {};  // Neither a tag nor a level.
  return FindStamp(message, kStampReachBytes, Preceded::kByTags);
}

Stamp FindStampInHeader(absl::string_view line, size_t message_at) {
  constexpr size_t kHeaderReachBytes = 3 * kStampReachBytes;
  const absl::string_view header =
      line.substr(0, std::min(message_at + sizeof " - ERROR", kHeaderReachBytes));
  size_t level_at = absl::string_view::npos;
  for (const absl::string_view level : {"INFO", "WARN", "DEBUG", "ERROR"}) {
    level_at = std::min(level_at, header.find(level));
  }
  if (level_at == absl::string_view::npos) return {};
  return FindStamp(header.substr(0, level_at), kHeaderReachBytes, Preceded::kByAnything);
}

}  // namespace tracectl
