#pragma once

#include <memory>

#include "absl/status/statusor.h"
#include "daemon/app/config.h"
#include "daemon/backend/backend.h"
#include "daemon/cluster/cluster.h"
#include "daemon/ingest/ingester.h"
#include "daemon/rpc/metrics.h"
#include "daemon/rpc/server.h"
#include "daemon/store/store.h"

namespace tracectl {

// All the parts of tracectld, wired together.
class Daemon {
 public:
  // Returns once stored events can be queried.
  static absl::StatusOr<std::unique_ptr<Daemon>> Start(const DaemonConfig& config);

  // Checks all that Start() would, without touching the state directory or any address.
  static absl::Status Check(const DaemonConfig& config);

  // Applies what can change while running: watches, rules, zones, roots and threads.
  absl::Status Reload(const DaemonConfig& config);

  bool alive() const { return ingester_->alive(); }

  // Makes all that was read durable. The process should then leave with _exit(), because a read on
  // a hung mount would hold up the destructors for ever.
  absl::Status Stop();

 private:
  absl::Status Serve(const DaemonConfig& config);

  std::unique_ptr<Store> store_;
  std::unique_ptr<Ingester> ingester_;
  std::shared_ptr<Backend> local_;
  std::unique_ptr<Cluster> cluster_;
  std::unique_ptr<Server> server_;
  std::unique_ptr<MetricsEndpoint> metrics_;
};

}  // namespace tracectl
