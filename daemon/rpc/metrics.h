#pragma once

#include <string>

#include "absl/status/status.h"
#include "daemon/backend/backend.h"

namespace tracectl {

// Serves /metrics for Prometheus, over plain HTTP, until the process ends. docs/cluster.md lists
// the metrics, which are worked out at each scrape. `address` is "HOST:PORT", or a bare port, which
// binds to loopback. `backend` is borrowed.
absl::Status StartMetrics(const std::string& address, Backend* backend);

}  // namespace tracectl
