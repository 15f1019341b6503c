#pragma once

#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "daemon/ingest/text_file.h"
#include "daemon/ingest/visit.h"

namespace tracectl {

// Puts the files of one log in the order they were written, with the base last. Some tools number
// rotations upwards and some downwards, and copying a directory resets the times of its files, so
// their first events decide where they can.
absl::StatusOr<std::vector<const TextFile*>> OldestFirst(const Visit& visit,
                                                         std::span<const TextFile* const> files);

}  // namespace tracectl
