#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "daemon/ingest/ingester.h"
#include "daemon/rpc/server.h"
#include "daemon/store/store.h"

namespace tracectl {

// What tracectld's flags and config file say, checked, with the defaults filled in.
struct DaemonConfig {
  ServerOptions server;
  StoreOptions store;
  IngestConfig ingest;
  std::vector<std::string> peers;
  std::string metrics_address;  // Empty: no metrics.
  std::string host;
  bool sample_processes = true;
  int threads = 0;                               // 0: every core.
  uint64_t memory_limit = uint64_t{1536} << 20;  // 0: none.
  // The socket of the one client that a private daemon serves.
  std::optional<int> private_fd;

  bool check_only = false;
  // The answer to --help or --version. If set, nothing else is.
  std::string reply;
};

// Reads the arguments, and the config file that they name. A flag overrides the file's key.
absl::StatusOr<DaemonConfig> LoadConfig(const std::vector<std::string>& arguments);

}  // namespace tracectl
