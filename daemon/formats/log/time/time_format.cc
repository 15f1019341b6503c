#include "daemon/formats/log/time/time_format.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <span>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "absl/time/civil_time.h"
#include "daemon/formats/log/text/printed_number.h"
#include "util/text/decimal.h"

namespace tracectl {
namespace {

constexpr absl::string_view kMonthNames[] = {"January",   "February", "March",    "April",
                                             "May",       "June",     "July",     "August",
                                             "September", "October",  "November", "December"};
constexpr absl::string_view kDayNames[] = {"Monday", "Tuesday",  "Wednesday", "Thursday",
                                           "Friday", "Saturday", "Sunday"};

// Reads one text as Python's strptime does. absl::ParseTime takes ten times as long, cannot read
// a fraction after a comma, and does not tell which fields were missing.
class StrptimeReader {
 public:
  static constexpr absl::string_view kDirectives = "YmdHMSfyIjpbBaAzZ%";

  explicit StrptimeReader(absl::string_view text) : text_(text) {}

  Stamp Read(absl::string_view format) {
    for (size_t at = 0; at < format.size(); ++at) {
      if (!(format[at] == '%' ? Directive(format[++at]) : Literal(format[at]))) return {};
    }
    if (!text_.empty()) return {};
    if (!half_of_day_.empty()) fields_.TakeHalfOfDay(&half_of_day_);
    if (day_of_year_ > 0) {
      const absl::CivilDay date(fields_.year == StampFields::kAbsent ? 1900 : fields_.year, 1,
                                day_of_year_);
      fields_.month = date.month();
      fields_.day = date.day();
    }
    return fields_.ToStamp();
  }

 private:
  bool Literal(char expected) {
    if (absl::ascii_isspace(expected)) {
      if (text_.empty() || !absl::ascii_isspace(text_[0])) return false;
      text_ = absl::StripLeadingAsciiWhitespace(text_);
      return true;
    }
    if (text_.empty() || (text_[0] != expected && absl::ascii_toupper(text_[0]) != expected)) {
      return false;
    }
    text_.remove_prefix(1);
    return true;
  }

  bool Directive(char directive) {
    int ignored = 0;
    // clang-format off
    switch (directive) {
      case 'Y': return Number(4, 9999, &fields_.year);
      case 'm': return Number(2, 12, &fields_.month);
      case 'd': return Number(2, 31, &fields_.day);
      case 'H': return Number(2, 23, &fields_.hour);
      case 'I': return Number(2, 12, &fields_.hour);
      case 'M': return Number(2, 59, &fields_.minute);
      case 'S': return Number(2, 61, &fields_.second);
      case 'j': return Number(3, 366, &day_of_year_);
      case 'f': return fields_.TakeFraction(&text_);
      case 'z': return fields_.TakeZone(&text_);
      case 'y': return ShortYear();
      case 'p': return HalfOfDay();
      case 'Z': return ZoneName();
      case 'b': case 'B': return Name(kMonthNames, &fields_.month);
      case 'a': case 'A': return Name(kDayNames, &ignored);
      default: return Literal('%');
    }
    // clang-format on
  }

  bool Number(size_t max_digits, int max, int* field) {
    size_t digits = 0;
    int value = 0;
    for (; digits < max_digits && digits < text_.size(); ++digits) {
      const int longer = value * 10 + (text_[digits] - '0');
      if (!absl::ascii_isdigit(text_[digits]) || longer > max) break;
      value = longer;
    }
    text_.remove_prefix(digits);
    *field = value;
    return digits > 0;
  }

  bool ShortYear() {
    if (!Number(2, 99, &fields_.year)) return false;
    fields_.year += fields_.year < 69 ? 2000 : 1900;
    return true;
  }

  // It may come before the hour, so it is applied last.
  bool HalfOfDay() {
    half_of_day_ = text_;
    return StampFields().TakeHalfOfDay(&text_);
  }

  // Like Python, takes no offset from the name: CST alone is three zones.
  bool ZoneName() {
    const size_t before = text_.size();
    while (!text_.empty() && absl::ascii_isalpha(text_[0])) text_.remove_prefix(1);
    return text_.size() < before;
  }

  bool Name(std::span<const absl::string_view> names, int* number) {
    for (size_t i = 0; i < names.size(); ++i) {
      for (const absl::string_view name : {names[i], names[i].substr(0, 3)}) {
        if (!absl::StartsWithIgnoreCase(text_, name)) continue;
        text_.remove_prefix(name.size());
        *number = static_cast<int>(i) + 1;
        return true;
      }
    }
    return false;
  }

  absl::string_view text_;
  absl::string_view half_of_day_;
  int day_of_year_ = 0;
  StampFields fields_;
};

}  // namespace

std::optional<TimeFormat> TimeFormat::Named(absl::string_view name) {
  static constexpr std::pair<absl::string_view, Stamp::Kind> kOrigins[] = {
      {"unix_", Stamp::Kind::kAbsolute},
      {"relative_", Stamp::Kind::kRelative},
      {"monotonic_", Stamp::Kind::kMonotonic}};
  static constexpr std::pair<absl::string_view, int> kUnits[] = {
      {"s", 9}, {"ms", 6}, {"us", 3}, {"ns", 0}};
  TimeFormat format;
  format.style_ = name == "elapsed" ? Style::kStopwatch : Style::kNumber;
  if (format.style_ == Style::kStopwatch) return format;
  for (const auto& [origin, kind] : kOrigins) {
    for (const auto& [unit, digits] : kUnits) {
      if (name != absl::StrCat(origin, unit)) continue;
      format.kind_ = kind;
      format.digits_to_ns_ = digits;
      return format;
    }
  }
  return std::nullopt;
}

absl::StatusOr<TimeFormat> TimeFormat::Strptime(absl::string_view format) {
  TimeFormat result;
  result.style_ = Style::kStrptime;
  const std::string spelled_out = absl::StrReplaceAll(
      format,
      {{"%%", "%%"}, {"%c", "%a %b %d %H:%M:%S %Y"}, {"%x", "%m/%d/%y"}, {"%X", "%H:%M:%S"}});
  for (size_t at = 0; at < spelled_out.size(); ++at) {
    const char c = spelled_out[at];
    if (absl::ascii_isspace(c) && at > 0 && absl::ascii_isspace(spelled_out[at - 1])) continue;
    result.format_.push_back(c);
    if (c != '%') continue;
    const char directive = spelled_out[++at];
    if (!absl::StrContains(StrptimeReader::kDirectives, directive)) {
      return absl::InvalidArgumentError(
          "the time format has an unknown directive; use those of Python's strptime, as in "
          "'%Y-%m-%d %H:%M:%S,%f'");
    }
    result.format_.push_back(directive);
  }
  result.fixed_ = FixedLayout::Of(result.format_);
  return result;
}

std::optional<TimeFormat::FixedLayout> TimeFormat::FixedLayout::Of(absl::string_view format) {
  constexpr absl::string_view kFields = "YmdHMS";
  FixedLayout layout = {.has_fraction = absl::ConsumeSuffix(&format, "%f")};
  unsigned seen = 0;
  for (size_t at = 0; at < format.size() && layout.lowest.size() < 64; ++at) {
    if (format[at] != '%') {
      layout.lowest.push_back(format[at]);
      layout.highest.push_back(format[at]);
      continue;
    }
    const size_t field = kFields.find(format.substr(++at, 1));
    if (field == absl::string_view::npos) return std::nullopt;
    seen |= 1U << field;
    layout.starts[field] = layout.lowest.size();
    layout.lowest.append(field == 0 ? 4 : 2, '0');
    layout.highest.resize(layout.lowest.size(), '9');
  }
  if (seen != (1U << kFields.size()) - 1 || layout.lowest.size() >= 64) return std::nullopt;
  return layout;
}

Stamp TimeFormat::FixedLayout::Read(absl::string_view text) const {
  if (text.size() < lowest.size()) return {};
  // Eight bytes at a time. The last eight may overlap those before.
  using Bytes = uint8_t __attribute__((vector_size(8)));
  uint64_t misfits = 0;
  for (size_t i = 0; i < lowest.size(); i += sizeof(Bytes)) {
    const size_t at = std::min(i, lowest.size() - sizeof(Bytes));
    const auto load = [&](const char* bytes) {
      Bytes loaded;
      std::memcpy(&loaded, bytes + at, sizeof loaded);
      return loaded;
    };
    const auto bytes = load(text.data());
    misfits |=
        std::bit_cast<uint64_t>((bytes < load(lowest.data())) | (bytes > load(highest.data())));
  }
  const auto pair = [&](size_t at) { return (text[at] - '0') * 10 + (text[at + 1] - '0'); };
  StampFields fields = {.year = pair(starts[0]) * 100 + pair(starts[0] + 2),
                        .month = pair(starts[1]),
                        .day = pair(starts[2]),
                        .hour = pair(starts[3]),
                        .minute = pair(starts[4]),
                        .second = pair(starts[5])};
  text.remove_prefix(lowest.size());
  if (misfits || (has_fraction && !fields.TakeFraction(&text)) || !text.empty()) return {};
  return fields.ToStamp();
}

Stamp TimeFormat::Parse(absl::string_view text) const {
  switch (style_) {
    case Style::kKnownForms:
      return FindLeadingStamp(text);
    case Style::kStrptime:
      if (const Stamp stamp = fixed_ ? fixed_->Read(text) : Stamp()) return stamp;
      return StrptimeReader(text).Read(format_);
    case Style::kNumber: {
      const std::optional<int64_t> ns =
          ParseDecimal(absl::StripPrefix(absl::StripAsciiWhitespace(text), "+"), digits_to_ns_);
      if (!ns || *ns > kLatestLogTimeNs || *ns < -kLatestLogTimeNs) return {};
      return Stamp{.ns = *ns, .kind = kind_};
    }
    case Style::kStopwatch: {
      const std::optional<double> seconds = ParsePrintedNumber(text);
      if (!seconds || !(*seconds >= 0 && *seconds < 1e9)) return {};
      return Stamp{.ns = static_cast<int64_t>(*seconds * kSecondNs),
                   .kind = Stamp::Kind::kElapsed,
                   .whole_seconds = !absl::StrContains(text, '.')};
    }
  }
  return {};
}

}  // namespace tracectl
