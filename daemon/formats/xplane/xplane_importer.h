#pragma once

#include "daemon/formats/trace/trace_importer.h"

namespace tracectl {

// The profiles of JAX and TensorFlow, HOST.xplane.pb. docs/traces.md says what becomes of them.
extern const TraceImporter kXplaneImporter;

}  // namespace tracectl
