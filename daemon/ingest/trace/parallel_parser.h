#pragma once

#include "absl/status/statusor.h"
#include "daemon/formats/chrome_json/trace_parser.h"
#include "daemon/ingest/files/file_reader.h"
#include "daemon/ingest/trace/collected_trace.h"
#include "daemon/ingest/trace/trace_loader.h"

namespace tracectl {

// The first pass: parses all of `file` into `collector`, and returns the cursor at its end.
//
// Each thread in turn reads a chunk, so inflating overlaps with parsing. It parses the chunk on the
// guess that an event starts there. Chunks are collected in file order, and a guess counts only if
// the chunk before ended exactly there; otherwise the chunk is parsed again.
absl::StatusOr<TraceCursor> ParseInParallel(FileReader& file, const TraceLoadOptions& options,
                                            TraceCollector& collector);

}  // namespace tracectl
