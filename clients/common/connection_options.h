#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "dial/dial.h"

namespace CLI {
class App;
}

namespace tracectl {

// Which daemon to ask, and with what credentials. Empty means not given.
struct ConnectionOptions {
  // At most one of these three.
  std::string server;
  std::string hosts;
  std::string job;

  Credentials credentials;
  // "yes" or "no": whether the daemon should compress its replies.
  std::string compress;
  // For a private daemon.
  std::string rules_file;
  std::vector<std::string> exclude;
};

// --server --hosts --job --tls-ca --tls-cert --tls-key --token-file --compress --rules --exclude
void AddConnectionFlags(ConnectionOptions* options, CLI::App& app);

// The reverse: the arguments that set these options in another of our programs.
std::vector<std::string> ToArguments(ConnectionOptions options);

// Fills in what `options` lacks from the TRACECTL_* environment variables, then from the client
// config file: $TRACECTL_CONFIG, else ~/.config/tracectl/client.yaml, else
// /etc/tracectl/client.yaml.
absl::StatusOr<ConnectionOptions> WithConfiguredDefaults(ConnectionOptions options);

}  // namespace tracectl
