#include "dial/dial.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "dial/secrets.h"
#include "grpcpp/create_channel.h"
#include "grpcpp/create_channel_posix.h"
#include "grpcpp/security/credentials.h"
#include "util/status_macros.h"

namespace tracectl {
namespace {

constexpr int kConnectTimeoutMs = 3000;
constexpr int kPingAfterMs = 3000;

grpc::ChannelArguments CommonArguments() {
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(-1);
  // Clusters set https_proxy for downloads, and it cannot reach their own nodes.
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  // Retries would buffer requests and serve nothing: no call has a retry policy.
  arguments.SetInt(GRPC_ARG_ENABLE_RETRIES, 0);
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 1000);
  // Despite its name, this bounds one attempt to connect.
  arguments.SetInt(GRPC_ARG_MIN_RECONNECT_BACKOFF_MS, kConnectTimeoutMs);
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  return arguments;
}

absl::StatusOr<std::shared_ptr<grpc::ChannelCredentials>> TlsCredentials(
    const Credentials& credentials) {
  if (credentials.certificate_file.empty() != credentials.key_file.empty()) {
    return absl::InvalidArgumentError("--tls-cert and --tls-key go together; give both");
  }
  grpc::SslCredentialsOptions options;
  ASSIGN_OR_RETURN(options.pem_root_certs, ReadPemFile(credentials.ca_file));
  ASSIGN_OR_RETURN(options.pem_cert_chain, ReadPemFile(credentials.certificate_file));
  ASSIGN_OR_RETURN(options.pem_private_key, ReadPemFile(credentials.key_file));
  auto tls = grpc::SslCredentials(options);
  if (credentials.token_file.empty()) return tls;
  ASSIGN_OR_RETURN(const std::string token, ReadTokenFile(credentials.token_file));
  return grpc::CompositeChannelCredentials(tls, grpc::AccessTokenCredentials(token));
}

}  // namespace

std::optional<std::string> SocketPath(absl::string_view address) {
  if (!absl::ConsumePrefix(&address, "unix:")) return std::nullopt;
  return std::string(absl::StripPrefix(address, "//"));
}

bool IsRemote(const std::string& address) {
  const std::string target = WithDefaultPort(address);
  return !SocketPath(address) && !target.starts_with("localhost:") && !target.starts_with("127.") &&
         !target.starts_with("[::1]:");
}

std::string WithDefaultPort(const std::string& address) {
  const size_t colon = address.rfind(':');
  const bool has_port = colon != std::string::npos && address.find(']', colon) == std::string::npos;
  return has_port ? address : absl::StrCat(address, ":", kDefaultPort);
}

absl::StatusOr<std::shared_ptr<grpc::Channel>> Dial(const std::string& address,
                                                    const Credentials& credentials,
                                                    int ping_timeout_ms) {
  grpc::ChannelArguments arguments = CommonArguments();
  if (const std::optional<std::string> path = SocketPath(address)) {
    // gRPC takes the address for a URI.
    const std::string uri =
        "unix:" + absl::StrReplaceAll(*path, {{"%", "%25"}, {"?", "%3F"}, {"#", "%23"}});
    return grpc::CreateCustomChannel(uri, grpc::InsecureChannelCredentials(), arguments);
  }
  // Without pings, a stream from a node that lost power would wait for hours.
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, kPingAfterMs);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, ping_timeout_ms);
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  // A node may come back with another address. The default is 30 seconds.
  arguments.SetInt(GRPC_ARG_DNS_MIN_TIME_BETWEEN_RESOLUTIONS_MS, 5000);
  ASSIGN_OR_RETURN(const auto tls, TlsCredentials(credentials));
  return grpc::CreateCustomChannel(absl::StrCat("dns:///", WithDefaultPort(address)), tls,
                                   arguments);
}

std::shared_ptr<grpc::Channel> DialSocket(int fd) {
  return grpc::CreateCustomInsecureChannelFromFd("private", fd, CommonArguments());
}

}  // namespace tracectl
