#include <sys/stat.h>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "tests/support/certificates.h"
#include "tests/support/test_daemon.h"

namespace tracectl {
namespace {

class AccessTest : public testing::Test {
 protected:
  Arguments Listening() const { return Arguments{"--listen", address_} + ours_.IdentityFlags(); }

  Finished Ask(const Arguments& arguments, const ProcessOptions& options = {}) const {
    return RunTracectl(Arguments{"--server", address_} + ours_.TrustFlags() + arguments, options);
  }
  bool Admits(const Arguments& credentials) const {
    const Finished finished = Ask(credentials + Arguments{"query", "--count"});
    EXPECT_EQ(finished.out, finished.exit_code == 0 ? "0\n" : "");
    return finished.exit_code == 0;
  }

  const Certificates ours_;
  const Certificates theirs_;
  const std::string address_ = absl::StrCat("127.0.0.1:", FreePort());
};

TEST_F(AccessTest, OnlyTheTokenOpensATokenPort) {
  const TestDaemon daemon(Listening() + ours_.TokenFlags());
  EXPECT_TRUE(Admits(ours_.TokenFlags()));
  EXPECT_FALSE(Admits({}));
  EXPECT_FALSE(Admits(theirs_.TokenFlags()));
  EXPECT_FALSE(Admits(ours_.IdentityFlags()));
  EXPECT_THAT(Ask({"runs"}).err, testing::HasSubstr("--token-file"));
}

TEST_F(AccessTest, OnlyASignedCertificateOpensACertificatePort) {
  const TestDaemon daemon(Listening() + ours_.TrustFlags());
  EXPECT_TRUE(Admits(ours_.IdentityFlags()));
  EXPECT_FALSE(Admits(ours_.TokenFlags()));
  EXPECT_FALSE(Admits(theirs_.IdentityFlags()));
}

TEST_F(AccessTest, EitherOpensAPortThatTakesBoth) {
  const TestDaemon daemon(Listening() + ours_.TrustFlags() + ours_.TokenFlags());
  EXPECT_TRUE(Admits(ours_.IdentityFlags()));
  EXPECT_TRUE(Admits(ours_.TokenFlags()));
  EXPECT_FALSE(Admits({}));
  EXPECT_FALSE(Admits(theirs_.IdentityFlags()));
}

TEST_F(AccessTest, TcpIsReadOnlyAndPassesNoProxy) {
  const TestDaemon daemon(Listening() + ours_.TokenFlags());
  const TempDir dir;
  for (const char* command : {"watch", "unwatch", "forget"}) {
    EXPECT_THAT(Ask(ours_.TokenFlags() + Arguments{command, dir.path()}).err,
                testing::HasSubstr("read-only"));
  }
  const std::string no_proxy_here = absl::StrCat("http://127.0.0.1:", FreePort());
  EXPECT_EQ(
      Ask(ours_.TokenFlags() + Arguments{"runs"}, {{{"https_proxy", no_proxy_here}}}).exit_code, 0);
}

TEST_F(AccessTest, ATokenThatEveryoneCanReadIsRefused) {
  chmod(ours_.token().c_str(), 0644);
  const Finished checked = RunProgram(Arguments{BuiltProgram("tracectld"), "--check-config"} +
                                      Listening() + ours_.TokenFlags());
  EXPECT_EQ(checked.exit_code, 1);
  EXPECT_THAT(checked.err, testing::HasSubstr("chmod 600"));
}

TEST_F(AccessTest, SaysWhyItCannotListen) {
  const TestDaemon daemon(Listening() + ours_.TokenFlags());
  const TempDir dir;
  const Arguments second = Arguments{BuiltProgram("tracectld"),
                                     "--state-dir",
                                     dir.Path("state"),
                                     "--listen",
                                     address_,
                                     "--tls-cert",
                                     ours_.certificate()} +
                           ours_.TokenFlags();
  EXPECT_THAT(RunProgram(second + Arguments{"--tls-key", ours_.key()}).err,
              testing::HasSubstr("Address already in use"));
  EXPECT_THAT(RunProgram(second + Arguments{"--check-config", "--tls-key", theirs_.key()}).err,
              testing::HasSubstr("the key of --tls-cert"));
}

TEST_F(AccessTest, ASocketsPathIsNoUri) {
  const TempDir dir;
  const std::string address = "unix:" + dir.Path("50%25 实验#1?");
  const TestDaemon daemon({"--listen", address});
  EXPECT_TRUE(
      Eventually([&] { return RunTracectl({"--server", address, "runs"}).exit_code == 0; }));
}

TEST_F(AccessTest, TheSocketIsItsOwnersAndNoSecondDaemonTakesIt) {
  const TestDaemon daemon;
  struct stat socket = {};
  ASSERT_EQ(stat(daemon.socket().c_str(), &socket), 0);
  EXPECT_EQ(socket.st_mode & 0777, 0600U);

  const TempDir dir;
  const Finished second = RunProgram(
      {BuiltProgram("tracectld"), "--listen", daemon.address(), "--state-dir", dir.Path("state")});
  EXPECT_EQ(second.exit_code, 1);
  EXPECT_THAT(second.err, testing::HasSubstr("another tracectld"));
  EXPECT_EQ(RunTracectl(daemon.With({"status"})).exit_code, 0);
}

}  // namespace
}  // namespace tracectl
