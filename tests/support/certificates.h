#pragma once

#include <string>

#include "tests/support/process.h"
#include "tests/support/temp_dir.h"

namespace tracectl {

// A self-signed certificate for loopback, which serves as authority, server and client, and a
// token.
class Certificates {
 public:
  Certificates();

  std::string certificate() const { return files_.Path("cert"); }
  std::string key() const { return files_.Path("key"); }
  std::string token() const { return files_.Path("token"); }

  Arguments TrustFlags() const { return {"--tls-ca", certificate()}; }
  Arguments IdentityFlags() const { return {"--tls-cert", certificate(), "--tls-key", key()}; }
  Arguments TokenFlags() const { return {"--token-file", token()}; }

 private:
  TempDir files_;
};

}  // namespace tracectl
