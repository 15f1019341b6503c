#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "daemon/ingest/files/text_file.h"
#include "daemon/ingest/visit.h"

namespace tracectl {

inline constexpr uint64_t kFirstEventWithinBytes = 256 << 10;

struct LogOpening {
  // Of the earliest event near the start of a log, if there is one on the wall clock.
  std::optional<int64_t> first_event_ns;
  bool eventless = false;  // The log is short, and has no event on any clock.
};

absl::StatusOr<LogOpening> OpeningOf(const Visit& visit, const TextFile& file);

// Puts the files of one log in the order they were written, with the base last. Some tools number
// rotations upwards and some downwards, and copying a directory resets the times of its files, so
// their first events decide where they can.
absl::StatusOr<std::vector<const TextFile*>> OldestFirst(const Visit& visit,
                                                         std::span<const TextFile* const> files);

}  // namespace tracectl
