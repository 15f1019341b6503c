#include "tests/support/certificates.h"

#include <sys/stat.h>

#include "gtest/gtest.h"

namespace tracectl {

Certificates::Certificates() {
  const Finished made =
      RunProgram({"openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256",
                  "-nodes", "-days", "1", "-subj", "/CN=node", "-addext",
                  "subjectAltName=IP:127.0.0.1", "-keyout", key(), "-out", certificate()});
  EXPECT_EQ(made.exit_code, 0) << made;
  // The directory's name is random, so no two tokens are alike.
  chmod(files_.Write("token", files_.path() + "\n").c_str(), 0600);
}

}  // namespace tracectl
