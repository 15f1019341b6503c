#include "daemon/rpc/tls.h"

#include <openssl/crypto.h>

#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "clients/dial/secrets.h"
#include "grpc/grpc_security_constants.h"
#include "grpcpp/security/auth_metadata_processor.h"
#include "util/status_macros.h"

namespace tracectl {
namespace {

class TokenGate final : public grpc::AuthMetadataProcessor {
 public:
  explicit TokenGate(const std::string& token) : expected_(absl::StrCat("Bearer ", token)) {}

  bool IsBlocking() const override { return false; }

  grpc::Status Process(const InputMetadata& metadata, grpc::AuthContext* context,
                       OutputMetadata* /*consumed*/, OutputMetadata* /*response*/) override {
    // The handshake fails for a certificate that is not trusted, so one that is here is.
    if (!context->FindPropertyValues(GRPC_X509_PEM_CERT_PROPERTY_NAME).empty()) {
      return grpc::Status::OK;
    }
    const auto sent = metadata.find("authorization");
    if (sent == metadata.end()) {
      return {grpc::UNAUTHENTICATED, "this daemon needs a token; give --token-file"};
    }
    if (sent->second.size() != expected_.size() ||
        CRYPTO_memcmp(sent->second.data(), expected_.data(), expected_.size()) != 0) {
      return {grpc::UNAUTHENTICATED, "wrong token; use a copy of the daemon's token file"};
    }
    return grpc::Status::OK;
  }

 private:
  const std::string expected_;
};

}  // namespace

absl::StatusOr<std::shared_ptr<grpc::ServerCredentials>> TcpServerCredentials(
    const Credentials& files) {
  if (files.certificate_file.empty() || files.key_file.empty()) {
    return absl::InvalidArgumentError(
        "listening on TCP needs TLS: give --tls-cert and --tls-key, or reach the Unix socket "
        "through an SSH tunnel");
  }
  if (files.ca_file.empty() && files.token_file.empty()) {
    return absl::InvalidArgumentError(
        "listening on TCP needs a way to know clients: give --tls-ca for client certificates, or "
        "--token-file");
  }
  grpc::SslServerCredentialsOptions options(GRPC_SSL_DONT_REQUEST_CLIENT_CERTIFICATE);
  if (!files.ca_file.empty()) {
    options.client_certificate_request =
        files.token_file.empty() ? GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY
                                 : GRPC_SSL_REQUEST_CLIENT_CERTIFICATE_AND_VERIFY;
  }
  auto& own = options.pem_key_cert_pairs.emplace_back();
  ASSIGN_OR_RETURN(own.cert_chain, ReadPemFile(files.certificate_file));
  ASSIGN_OR_RETURN(own.private_key, ReadPemFile(files.key_file));
  ASSIGN_OR_RETURN(options.pem_root_certs, ReadPemFile(files.ca_file));
  std::shared_ptr<grpc::ServerCredentials> credentials = grpc::SslServerCredentials(options);
  if (!files.token_file.empty()) {
    ASSIGN_OR_RETURN(const std::string token, ReadTokenFile(files.token_file));
    credentials->SetAuthMetadataProcessor(std::make_shared<TokenGate>(token));
  }
  return credentials;
}

}  // namespace tracectl
