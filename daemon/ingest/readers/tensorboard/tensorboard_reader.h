#pragma once

#include "daemon/ingest/readers/live_reader.h"

namespace tracectl {

// TensorBoard's event files. Each series of scalars becomes a counter, at the times at which its
// values were logged. The samples of the training loss also give steps.
extern const LiveFormat kTensorBoardFormat;

}  // namespace tracectl
