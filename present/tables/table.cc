#include "present/tables/table.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "present/display_text.h"
#include "present/short_name.h"
#include "util/system/local_zone.h"
#include "util/text/units.h"

namespace tracectl {

bool MayBeCut(ColumnType type) {
  return type == ColumnType::kText || type == ColumnType::kName || type == ColumnType::kPath ||
         type == ColumnType::kJson;
}

bool AlignsRight(ColumnType type) {
  return !MayBeCut(type) && type != ColumnType::kWord && type != ColumnType::kBool;
}

std::string FormatCell(const Cell& cell, ColumnType type,
                       absl::FunctionRef<std::string(int64_t unix_ns)> format_event_time) {
  if (const auto* text = std::get_if<absl::string_view>(&cell.value)) {
    return type == ColumnType::kName ? EscapeControls(ShortenName(*text)) : EscapeControls(*text);
  }
  if (const auto* truth = std::get_if<bool>(&cell.value)) return *truth ? "yes" : "no";
  if (const auto* number = std::get_if<double>(&cell.value)) {
    return type == ColumnType::kShare ? absl::StrFormat("%.1f%%", *number * 100)
                                      : FormatValue(*number);
  }
  const auto* integer = std::get_if<int64_t>(&cell.value);
  if (integer == nullptr) return "";
  switch (type) {
    case ColumnType::kCount:
      return FormatCount(*integer);
    case ColumnType::kDuration:
      return FormatDuration(*integer);
    case ColumnType::kBytes:
      return FormatBytes(*integer);
    case ColumnType::kByteRate:
      return FormatBytes(*integer) + "/s";
    case ColumnType::kDate:
      return FormatDateTime(*integer, /*decimals=*/0, LocalZone());
    case ColumnType::kEventTime:
      return format_event_time(*integer);
    default:
      return absl::StrCat(*integer);
  }
}

}  // namespace tracectl
