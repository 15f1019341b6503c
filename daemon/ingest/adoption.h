#pragma once

#include <optional>

#include "absl/status/statusor.h"
#include "daemon/ingest/files/text_file.h"
#include "daemon/ingest/source_registry.h"
#include "daemon/ingest/visit.h"
#include "util/system/file.h"

namespace tracectl {

struct PlacedFile {
  UniqueFd directory;
  TextFile text;
};

// The file that `part` was read from, if it is still where it was last seen and still holds it.
std::optional<PlacedFile> FindInPlace(const stored::Part& part);

// Makes `file` the holder of part `index` of `source`, whose job must be on loan, and returns the
// source that the visit's family then has. Where the rest of a log stays behind, that is a new one
// which starts where the old one stopped in that file.
ResumedSource TakeOver(const Visit& visit, ResumedSource source, int index, const TextFile& file);

// Finds out whether `file`, which is new to the visit's family, was read under another path and has
// moved here since. If so, takes it over. A file that is still at its old path too is not
// adopted. Aborted if the other family is busy: try again.
absl::StatusOr<std::optional<ResumedSource>> Adopt(const Visit& visit, const TextFile& file,
                                                   SourceFormat format);

}  // namespace tracectl
