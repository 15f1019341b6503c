#pragma once

#include "absl/status/status.h"
#include "daemon/analysis/collect/collectors.h"
#include "tracectl/v1/analysis.pb.h"

namespace tracectl {

// This node's part of the answer. It reads the steps of few workers, and a GPU's work in
// constant memory.
absl::Status CollectPace(const Collection& from, const v1::PaceRequest& request,
                         v1::PaceResponse* pace);

// The order in which workers are offered to stand for the job's steps: the longest-lived first.
bool OutlivesOrPrecedes(const v1::StepTimes& a, const v1::StepTimes& b);

// Whether most of the life of `worker` lies within that of one of `chosen`.
bool RanWithAny(const v1::StepTimes& worker,
                const google::protobuf::RepeatedPtrField<v1::StepTimes>& chosen);

}  // namespace tracectl
