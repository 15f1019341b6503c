#pragma once

#include "daemon/ingest/readers/live_reader.h"

namespace tracectl {

// Lines of text, read with the rules.
extern const LiveFormat kTextLogFormat;

}  // namespace tracectl
