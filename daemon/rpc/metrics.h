#pragma once

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "daemon/backend/backend.h"

namespace prometheus {
class Collectable;
class Exposer;
}  // namespace prometheus

namespace tracectl {

// Serves /metrics for Prometheus, over plain HTTP, until it is destroyed. docs/cluster.md lists the
// metrics. They are worked out at each scrape.
class MetricsEndpoint {
 public:
  // `address` is "HOST:PORT", or a bare port, which binds to loopback. `backend` is borrowed.
  static absl::StatusOr<std::unique_ptr<MetricsEndpoint>> Start(const std::string& address,
                                                                Backend* backend);
  ~MetricsEndpoint();

 private:
  MetricsEndpoint();

  std::shared_ptr<prometheus::Collectable> collector_;
  std::unique_ptr<prometheus::Exposer> exposer_;
};

}  // namespace tracectl
