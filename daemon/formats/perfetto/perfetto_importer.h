#pragma once

#include "daemon/formats/trace/trace_importer.h"

namespace tracectl {

// Perfetto's own format, a stream of packets. docs/traces.md says what becomes of them.
extern const TraceImporter kPerfettoImporter;

}  // namespace tracectl
