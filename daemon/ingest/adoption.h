#pragma once

#include <optional>

#include "absl/status/statusor.h"
#include "daemon/ingest/files/text_file.h"
#include "daemon/ingest/source_registry.h"
#include "daemon/ingest/visit.h"

namespace tracectl {

// Finds out whether `file`, which is new to the visit's family, was read under another path and has
// moved here since. If so, makes its source this family's and returns it. Where the rest of a log
// stays behind, the result is a new source that starts where the old one stopped in that file.
//
// A file that is still at its old path too is a twin, and not adopted. Aborted if the other family
// is busy: try again.
absl::StatusOr<std::optional<ResumedSource>> Adopt(const Visit& visit, const TextFile& file,
                                                   SourceFormat format);

}  // namespace tracectl
