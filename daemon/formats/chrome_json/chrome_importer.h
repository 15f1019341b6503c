#pragma once

#include "daemon/formats/trace/trace_importer.h"

namespace tracectl {

// Reads Chrome Trace Event JSON, on all cores.
//
// Each thread in turn reads a chunk, so inflating overlaps with parsing. It parses the chunk on the
// guess that an event starts there. Chunks are appended in file order, and a guess counts only if
// the chunk before ended exactly there; otherwise the chunk is parsed again.
extern const TraceImporter kChromeImporter;

}  // namespace tracectl
