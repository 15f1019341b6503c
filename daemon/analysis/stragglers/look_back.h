#pragma once

#include "absl/status/status.h"
#include "daemon/analysis/roster/roster.h"

namespace tracectl {

// Of a wide job, `evidence` has only the latest steps of most ranks. This asks for more where
// `report` points before those: all ranks' steps at the onset of a slowdown that no straggler
// explains, and the whole history of stragglers that were slow from the first step compared.
absl::Status LookBack(const v1::Filter& filter, const v1::Evidence& evidence,
                      EvidenceSource collect, v1::StragglerReport* report);

}  // namespace tracectl
