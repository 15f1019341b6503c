#pragma once

#include <malloc.h>

namespace tracectl {

// Has malloc keep a few megabytes of freed memory. gRPC takes and frees a buffer for each message,
// and faulting those in afresh takes a tenth of a bulk transfer. Call before any thread starts.
inline void KeepFreedMemory() {
  mallopt(M_MMAP_THRESHOLD, 6 << 20);
  mallopt(M_TRIM_THRESHOLD, 12 << 20);
}

}  // namespace tracectl
