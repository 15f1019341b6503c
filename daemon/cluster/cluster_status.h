#pragma once

#include "absl/status/statusor.h"
#include "daemon/cluster/fan_out.h"
#include "tracectl/v1/sources.pb.h"

namespace tracectl {

// Each node's status, with its clock measured against this daemon's.
absl::StatusOr<v1::GetStatusResponse> StatusOfNodes(Nodes* nodes, const Cancellation& cancellation);

// Sets the clock offset of a node whose status was asked for at `sent_ns` and arrived at
// `received_ns`, and adds a problem if it is surely large enough to mislead.
void MeasureClock(int64_t sent_ns, int64_t received_ns, v1::NodeStatus* status);

}  // namespace tracectl
