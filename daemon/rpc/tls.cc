#include "daemon/rpc/tls.h"

#include <openssl/crypto.h>
#include <openssl/err.h>
#include <openssl/ssl.h>

#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "dial/secrets.h"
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

// gRPC would only log what is wrong, and then complete no handshake.
absl::Status CheckTlsFiles(const Credentials& files) {
  const std::unique_ptr<SSL_CTX, decltype(&SSL_CTX_free)> context(SSL_CTX_new(TLS_server_method()),
                                                                  SSL_CTX_free);
  SSL_CTX_set_default_passwd_cb(context.get(), [](char*, int, int, void*) { return 0; });
  const auto refuse = [](const std::string& path, absl::string_view remedy) {
    const char* reason = ERR_reason_error_string(ERR_get_error());
    ERR_clear_error();
    return absl::InvalidArgumentError(
        absl::StrCat(path, ": ", reason == nullptr ? "unusable" : reason, "; ", remedy));
  };
  if (SSL_CTX_use_certificate_chain_file(context.get(), files.certificate_file.c_str()) != 1) {
    return refuse(files.certificate_file, "--tls-cert takes this daemon's certificate");
  }
  if (SSL_CTX_use_PrivateKey_file(context.get(), files.key_file.c_str(), SSL_FILETYPE_PEM) != 1 ||
      SSL_CTX_check_private_key(context.get()) != 1) {
    return refuse(files.key_file, "--tls-key takes the key of --tls-cert, with no passphrase");
  }
  if (!files.ca_file.empty() &&
      SSL_CTX_load_verify_file(context.get(), files.ca_file.c_str()) != 1) {
    return refuse(files.ca_file, "--tls-ca takes an authority's certificate");
  }
  return absl::OkStatus();
}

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
  RETURN_IF_ERROR(CheckTlsFiles(files));
  std::shared_ptr<grpc::ServerCredentials> credentials = grpc::SslServerCredentials(options);
  if (!files.token_file.empty()) {
    ASSIGN_OR_RETURN(const std::string token, ReadTokenFile(files.token_file));
    credentials->SetAuthMetadataProcessor(std::make_shared<TokenGate>(token));
  }
  return credentials;
}

}  // namespace tracectl
