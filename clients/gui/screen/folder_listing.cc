#include "clients/gui/screen/folder_listing.h"

#include <sys/stat.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <system_error>

#include "absl/status/status.h"
#include "absl/strings/match.h"
#include "absl/time/time.h"
#include "util/text/utf8.h"

namespace tracectl::gui {

absl::StatusOr<std::vector<FolderEntry>> ListFolder(const std::string& path) {
  constexpr size_t kMaxDescribed = 2000;
  std::vector<FolderEntry> entries;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(path, error), end; !error && entry != end;
       entry.increment(error)) {
    std::error_code ignored;
    entries.push_back(
        {entry->path().filename().string() + (entry->is_directory(ignored) ? "/" : "")});
  }
  if (error) return absl::ErrnoToStatus(error.value(), path);
  std::ranges::sort(entries, [](const FolderEntry& a, const FolderEntry& b) {
    if (a.name.ends_with('/') != b.name.ends_with('/')) return a.name.ends_with('/');
    return strverscmp(a.name.c_str(), b.name.c_str()) < 0;
  });
  if (entries.size() > kMaxDescribed) return entries;
  for (FolderEntry& entry : entries) {
    struct stat info = {};
    if (stat((std::filesystem::path(path) / entry.name).c_str(), &info) != 0) continue;
    if (S_ISREG(info.st_mode)) entry.bytes = info.st_size;
    entry.modified_ns = absl::ToUnixNanos(absl::TimeFromTimespec(info.st_mtim));
  }
  return entries;
}

std::vector<const FolderEntry*> EntriesLike(absl::Span<const FolderEntry> entries,
                                            absl::string_view part) {
  const std::string wanted = FoldCase(part);
  std::vector<const FolderEntry*> starting;
  std::vector<const FolderEntry*> holding;
  for (const FolderEntry& entry : entries) {
    if (entry.name.starts_with('.') && !wanted.starts_with('.')) continue;
    const size_t at = FoldCase(entry.name).find(wanted);
    if (at != std::string::npos) (at == 0 ? starting : holding).push_back(&entry);
  }
  starting.insert(starting.end(), holding.begin(), holding.end());
  return starting;
}

std::string Completion(absl::Span<const FolderEntry* const> alike, absl::string_view part) {
  if (alike.size() == 1) return alike[0]->name;
  std::optional<absl::string_view> shared;
  for (const FolderEntry* entry : alike) {
    if (!absl::StartsWith(entry->name, part)) continue;
    const absl::string_view before = shared.value_or(entry->name);
    shared = Utf8Prefix(before, std::ranges::mismatch(before, entry->name).in1 - before.begin());
  }
  return std::string(shared.value_or(part));
}

}  // namespace tracectl::gui
