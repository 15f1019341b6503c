#pragma once

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "daemon/store/disk/file_system.h"

// The version of a state directory's format. It has a file of its own, because merely opening a
// database can change it.

namespace tracectl {

// Rises when an older release could no longer read the state directory.
inline constexpr int kStoreFormatVersion = 2;

// NotFound for a new directory.
absl::StatusOr<int> ReadFormatVersion(FileSystem& file_system);
// Durably, and all at once.
absl::Status WritePresentFormat(FileSystem& file_system);
// Marks a new directory, and refuses one of another format with the remedy.
absl::Status RequirePresentFormat(FileSystem& file_system);

}  // namespace tracectl
