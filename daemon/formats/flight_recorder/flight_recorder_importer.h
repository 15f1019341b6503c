#pragma once

#include "daemon/formats/trace/trace_importer.h"

namespace tracectl {

// Reads one rank's dump of PyTorch's Flight Recorder, pickled or as JSON. Each collective becomes a
// slice on its process group's track, open if it had not finished. A whole dump also gives, for
// each group, an instant with the role `collective_status`.
extern const TraceImporter kFlightRecorderImporter;

}  // namespace tracectl
