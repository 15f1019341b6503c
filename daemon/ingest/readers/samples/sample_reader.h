#pragma once

#include "daemon/ingest/readers/live_reader.h"

namespace tracectl {

// The files that the probe of `tracectl run` writes.
extern const LiveFormat kSampleFormat;

}  // namespace tracectl
