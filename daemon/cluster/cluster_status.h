#pragma once

#include "absl/status/statusor.h"
#include "daemon/cluster/fan_out.h"
#include "tracectl/v1/sources.pb.h"

namespace tracectl {

// Each node's status, with its clock measured against this daemon's.
absl::StatusOr<v1::GetStatusResponse> StatusOfNodes(Nodes* nodes, const Cancellation& cancellation);

}  // namespace tracectl
