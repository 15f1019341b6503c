#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "clients/gui/fetch/calls.h"
#include "clients/gui/fetch/remote.h"

namespace tracectl::gui {

struct FolderEntry {
  // A folder's ends with a slash.
  std::string name;
  // Unset in a folder so large that asking for them would take long.
  std::optional<int64_t> bytes;
  std::optional<int64_t> modified_ns;
};

// Folders first, and rank2 before rank10.
absl::StatusOr<std::vector<FolderEntry>> ListFolder(const std::string& path);

// The entries that start with `part`, then those that hold it, ignoring case. Hidden ones are among
// them only if it starts with a dot.
std::vector<const FolderEntry*> EntriesLike(absl::Span<const FolderEntry> entries,
                                            absl::string_view part);

// What Tab makes of `part`, given its EntriesLike: as much as the likeliest of them share.
std::string Completion(absl::Span<const FolderEntry* const> alike, absl::string_view part);

// A shared file system may take long to answer, so folders and the recent list are read as a
// daemon's answers are.
struct PathRequest {
  const std::string& SerializeAsString() const { return path; }

  std::string path;
};
template <typename Reply>
using DiskAnswer = Remote<PathRequest, Reply>;

}  // namespace tracectl::gui
