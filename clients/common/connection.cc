#include "clients/common/connection.h"

#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "clients/common/run_directory.h"
#include "clients/common/slurm.h"
#include "dial/grpc_status.h"
#include "grpc/support/log.h"
#include "util/flags/usage_error.h"
#include "util/status_macros.h"
#include "util/system/default_paths.h"
#include "util/system/file.h"

namespace tracectl {
namespace {

using Purpose = Connection::Purpose;

absl::Status CheckCombination(const ConnectionOptions& options, Purpose purpose) {
  if (!options.server.empty() + !options.hosts.empty() + !options.job.empty() > 1) {
    return UsageError("give only one of --server, --hosts and --job");
  }
  if (purpose == Purpose::kReadFiles && !options.server.empty()) {
    return UsageError(
        "files are read without a daemon, so leave out --server; or leave out the files, and have "
        "the daemon read them with 'tracectl watch PATH'");
  }
  if (purpose == Purpose::kAskDaemon && !options.rules_file.empty()) {
    return UsageError(
        "--rules is for FILE arguments; a daemon has its own, set with 'tracectld --rules FILE'");
  }
  if (purpose == Purpose::kAskDaemon && !options.exclude.empty()) {
    return UsageError("--exclude is for FILE arguments, for 'tracectl watch' and for tracectld");
  }
  return absl::OkStatus();
}

// Completes the options, so that `hosts` is set if peers are to be asked.
absl::StatusOr<ConnectionOptions> Resolve(ConnectionOptions options, Purpose purpose) {
  RETURN_IF_ERROR(CheckCombination(options, purpose));
  if (!options.job.empty()) {
    ASSIGN_OR_RETURN(options.hosts, SlurmNodesOf(options.job));
  }
  // A configured cluster has no part in a question about files.
  if (purpose == Purpose::kReadFiles && options.hosts.empty()) {
    return ConnectionOptions{.rules_file = options.rules_file, .exclude = options.exclude};
  }
  return WithConfiguredDefaults(std::move(options));
}

std::vector<std::string> PrivateDaemonFlags(const ConnectionOptions& options) {
  std::vector<std::string> flags = ToArguments({.credentials = options.credentials,
                                                .rules_file = options.rules_file,
                                                .exclude = options.exclude});
  if (!options.hosts.empty()) flags.insert(flags.end(), {"--peers", options.hosts});
  return flags;
}

std::string AddressOf(const std::string& server) {
  if (server.empty()) return "unix:" + ChooseSocket(UserSocket(), kSystemSocket);
  return server.starts_with('/') || server.starts_with("./") ? "unix:" + server : server;
}

// The errno of connecting to a Unix socket, which gRPC tells only in prose; 0 if that works.
int ConnectError(absl::string_view path) {
  sockaddr_un address = {.sun_family = AF_UNIX};
  if (path.size() >= sizeof address.sun_path) return ENAMETOOLONG;
  path.copy(address.sun_path, path.size());
  const UniqueFd probe(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  const auto* generic = reinterpret_cast<const sockaddr*>(&address);
  return connect(probe.get(), generic, sizeof address) == 0 ? 0 : errno;
}

// A busy daemon's queue may be full.
bool IsListening(absl::string_view path) {
  const int error = ConnectError(path);
  return error == 0 || error == EAGAIN;
}

std::string WhySocketFailed(absl::string_view path, absl::string_view message) {
  const int error = ConnectError(path);
  if (error == 0) return absl::StrCat("the daemon at ", path, " could not answer: ", message);
  if (error == EACCES) {
    return absl::StrCat("you may not use the daemon at ", path,
                        "; ask to join the group of its socket, or start your own with "
                        "'tracectld --watch DIR'");
  }
  if (error != ENOENT && error != ECONNREFUSED) {
    return absl::StrCat("cannot connect to ", path, ": ", std::strerror(error), "; check --server");
  }
  if (path != kSystemSocket) {
    return absl::StrCat("no daemon is running at ", path,
                        "; start one with 'tracectld --watch DIR', or name another with --server");
  }
  return absl::StrCat(
      "no daemon is running at ", UserSocket(), " or ", path,
      ".\nName a job's files, as in 'tracectl why train.log', or start the job with "
      "'tracectl run -- COMMAND'.\nTo keep runs, start a daemon with "
      "'tracectld --watch DIR', or name one with --server.");
}

}  // namespace

std::string ChooseSocket(const std::string& user_socket, const std::string& system_socket) {
  // Anyone could have made the user's directory, and put a socket of their own in it.
  const std::string dir = user_socket.substr(0, user_socket.rfind('/'));
  struct stat info = {};
  const bool own =
      lstat(dir.c_str(), &info) == 0 && S_ISDIR(info.st_mode) && info.st_uid == geteuid();
  // A daemon that was killed leaves its socket behind.
  const int error = own ? ConnectError(user_socket) : ENOENT;
  return error == ENOENT || error == ECONNREFUSED ? system_socket : user_socket;
}

std::optional<std::string> LatestRunIfNoDaemon(const ConnectionOptions& options) {
  const absl::StatusOr<ConnectionOptions> named = WithConfiguredDefaults(options);
  if (!named.ok() || !(named->server + named->hosts + named->job).empty() ||
      IsListening(ChooseSocket(UserSocket(), kSystemSocket))) {
    return std::nullopt;
  }
  const absl::StatusOr<std::string> latest = LatestRunDirectory();
  return latest.ok() ? std::optional(*latest) : std::nullopt;
}

absl::StatusOr<std::unique_ptr<Connection>> Connection::Open(const ConnectionOptions& options,
                                                             Purpose purpose) {
  ASSIGN_OR_RETURN(const ConnectionOptions resolved, Resolve(options, purpose));
  if (!resolved.compress.empty() && resolved.compress != "yes" && resolved.compress != "no") {
    return UsageError(absl::StrCat("compress: write yes or no, not '", resolved.compress, "'"));
  }
  // Explain tells what gRPC would log.
  if (std::getenv("GRPC_VERBOSITY") == nullptr) gpr_set_log_function([](gpr_log_func_args*) {});
  std::unique_ptr<Connection> connection(new Connection);
  if (purpose == Purpose::kReadFiles || !resolved.hosts.empty()) {
    // The daemon starts up while gRPC does.
    ASSIGN_OR_RETURN(connection->private_daemon_,
                     PrivateDaemon::Start(PrivateDaemonFlags(resolved)));
    connection->address_ = resolved.hosts;
    connection->channel_ = DialSocket(connection->private_daemon_->ReleaseSocket());
  } else {
    connection->address_ = AddressOf(resolved.server);
    connection->compress_ =
        resolved.compress.empty() ? IsRemote(connection->address_) : resolved.compress == "yes";
    ASSIGN_OR_RETURN(connection->channel_, Dial(connection->address_, resolved.credentials));
  }
  return connection;
}

grpc::ClientContext* Connection::Prepare(grpc::ClientContext* given,
                                         grpc::ClientContext* plain) const {
  grpc::ClientContext* context = given != nullptr ? given : plain;
  if (compress_) context->AddMetadata(kCompressKey, "gzip");
  return context;
}

absl::Status Connection::Explain(const grpc::Status& status) const {
  const std::string message = status.error_message();
  if (status.error_code() == grpc::StatusCode::UNIMPLEMENTED) {
    return absl::UnimplementedError(
        absl::StrCat("the daemon cannot do this", message.empty() ? "" : ": ", message,
                     "; compare its version in 'tracectl status' with 'tracectl --version'"));
  }
  if (status.error_code() != grpc::StatusCode::UNAVAILABLE) return FromGrpc(status);
  if (is_private()) return absl::UnavailableError(private_daemon_->DescribeEnd().value_or(message));
  if (absl::string_view path = address_; absl::ConsumePrefix(&path, "unix:")) {
    return absl::UnavailableError(WhySocketFailed(path, message));
  }
  if (channel_->GetState(/*try_to_connect=*/false) == GRPC_CHANNEL_READY) return FromGrpc(status);
  // gRPC's message is a chain of contexts, with the cause last.
  const std::vector<absl::string_view> chain = absl::StrSplit(message, ": ");
  return absl::UnavailableError(absl::StrCat(
      "cannot reach the daemon at ", address_, " (", chain.back(),
      "); check that it listens there, that --tls-ca signed its certificate for that name, and "
      "that you give a --tls-cert or --token-file that it trusts"));
}

}  // namespace tracectl
