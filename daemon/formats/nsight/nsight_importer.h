#pragma once

#include "daemon/formats/trace/trace_importer.h"

namespace tracectl {

// The SQLite export of NVIDIA's Nsight Systems, of any schema version. It reads on all cores, and
// refuses a report that has not been exported with the command that does so.
extern const TraceImporter kNsightImporter;

}  // namespace tracectl
