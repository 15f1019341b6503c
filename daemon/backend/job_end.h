#pragma once

#include "tracectl/v1/analysis.pb.h"

namespace tracectl {

// A log counts as growing for a while after its last line, even if that said that the job is done.
inline bool SaysJobIsOver(const v1::StallReport& report) {
  return report.state() == v1::StallReport::STATE_FINISHED || report.cancelled();
}

}  // namespace tracectl
