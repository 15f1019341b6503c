#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "absl/strings/string_view.h"

// What the names of files say about them.

namespace tracectl {

absl::string_view WithoutGzipSuffix(absl::string_view name);

// The file that `name` would be a rotation of, such as "train.log" for "train.log.2.gz",
// "train.log-20260131" and "train.log.2026-01-31_12". Else `name`, less any ".gz".
absl::string_view RotationStem(absl::string_view name);

// Whether the rotation `a` is older than `b` by the usual naming: higher numbers, earlier dates.
bool RotatedEarlier(absl::string_view a, absl::string_view b);

// Whether it is a file that will soon get its real name, or is a program's private copy of another.
bool IsTemporaryName(absl::string_view name);

bool IsNamedLikeLog(absl::string_view name);
// Whether it ends in ".json", but for the suffixes of gzip and of a temporary file.
bool IsNamedLikeJson(absl::string_view name);
// Whether whoever sees the name expects events in the file, whatever it is packed with.
bool PromisesEvents(absl::string_view name);

struct PathHints {
  std::optional<int32_t> rank;
  std::optional<int32_t> local_rank;
  std::string host;
};

// Who wrote a file, going by its name and those of the nearest directories.
PathHints HintsFromPath(absl::string_view path);

}  // namespace tracectl
