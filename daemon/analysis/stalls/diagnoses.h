#pragma once

#include <span>

#include "daemon/analysis/failures/root_cause.h"
#include "tracectl/v1/evidence.pb.h"

namespace tracectl {

// Makes it a failure of that role, with the cause's usual advice.
void SetCause(Role role, v1::Diagnosis* diagnosis);

// Fills `report->diagnoses` from the root cause, the suspects and the state that it has, and from
// any divergence in `tails`.
void AddDiagnoses(std::span<const v1::WorkerTail* const> tails, RootCause root,
                  v1::StallReport* report);

}  // namespace tracectl
