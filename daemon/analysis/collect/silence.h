#pragma once

#include <cstdint>

#include "daemon/model/source_info.h"

namespace tracectl {

// Whether a log is being followed, and grew within the last day.
bool IsLive(const SourceInfo& log, int64_t now_ns);

// How long ago a log was at `time_ns` of its own clock. Goes by when its lines arrived wherever
// that is known, since its writer's clock or zone may be off.
int64_t AgeOf(const SourceInfo& log, int64_t time_ns, int64_t now_ns);

}  // namespace tracectl
