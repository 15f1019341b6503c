#pragma once

#include <memory>

#include "daemon/backend/backend.h"
#include "daemon/cluster/cluster.h"

namespace tracectl {

// Answers for this daemon and its peers as one. Each node filters and aggregates its own sources,
// and this merges what they send. A peer that fails becomes a gap in the answer.
//
// One object serves one call of the API, on one thread. It plans once, so all the parts of an
// export or an analysis share one listing, and get each file from the same node. Borrows `cluster`.
std::unique_ptr<Backend> NewClusterBackend(Cluster* cluster);

}  // namespace tracectl
