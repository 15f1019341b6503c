#pragma once

#include "absl/status/status.h"
#include "daemon/analysis/roster/roster.h"
#include "tracectl/v1/analysis.pb.h"

namespace tracectl {

// Adds the stack and the steps to each delay that `report` has from samples, and words it anew.
// That takes reading many stacks, so it is asked of the nodes only for the ranks that stand out.
absl::Status LocateDelays(EvidenceSource collect, v1::StragglerReport* report);

}  // namespace tracectl
