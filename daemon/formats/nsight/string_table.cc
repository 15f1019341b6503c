#include "daemon/formats/nsight/string_table.h"

#include <simdjson.h>

#include <utility>

#include "absl/strings/str_cat.h"
#include "daemon/formats/nsight/nsight_diagnostics.h"
#include "daemon/formats/syntax/text_diagnostics.h"
#include "util/text/utf8.h"

namespace tracectl {
namespace {

constexpr size_t kMaxStringBytes = 32 << 10;
constexpr size_t kMaxCachedBytes = 2 << 20;

constexpr SqliteColumns kMovedStringIds = {"StringIds", "id", "id != _rowid_"};
constexpr SqliteColumns kStrings = {"StringIds", "id value"};

bool IsFitName(absl::string_view text) {
  return text.size() <= kMaxStringBytes && simdjson::validate_utf8(text.data(), text.size());
}

}  // namespace

MovedStrings FindMovedStrings(SqliteReader& reader) {
  MovedStrings moved;
  reader.Scan(kMovedStringIds, [&](SqliteRow row) { moved[row.Integer(0)] = row.id(); });
  return moved;
}

absl::string_view StringTable::Find(int64_t id) {
  if (const auto known = cache_.find(id); known != cache_.end()) return Use(known->second);
  if (cached_bytes_ > kMaxCachedBytes) {
    cache_.clear();
    cached_bytes_ = 0;
  }
  Entry entry = {absl::StrCat("string ", id), &nsight_diagnostics::kMissingName};
  const auto moved = moved_.find(id);
  const int64_t row_id = moved == moved_.end() ? id : moved->second;
  const auto take = [&](SqliteRow row) {
    if (row.Integer(0) == id) entry = Repair(row.Text(1));
  };
  reader_.Scan(kStrings, take, {row_id, row_id});
  cached_bytes_ += sizeof entry + entry.text.size();
  return Use(cache_[id] = std::move(entry));
}

absl::string_view StringTable::Clean(absl::string_view text) {
  return IsFitName(text) ? text : Use(cleaned_ = Repair(text));
}

StringTable::Entry StringTable::Repair(absl::string_view text) {
  if (IsFitName(text)) return {std::string(text)};
  return {ValidUtf8Prefix(text, kMaxStringBytes), text.size() > kMaxStringBytes
                                                      ? &nsight_diagnostics::kLongName
                                                      : &text_diagnostics::kInvalidUtf8};
}

absl::string_view StringTable::Use(const Entry& entry) {
  if (entry.repair != nullptr) reader_.diagnostics().Add(*entry.repair, {});
  return entry.text;
}

}  // namespace tracectl
