// The parts of deploy/ that need only our own programs. tests/deploy has those that need others.

#include <sys/socket.h>
#include <sys/un.h>

#include <csignal>
#include <filesystem>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "gmock/gmock.h"
#include "tests/e2e/json_rows.h"
#include "tests/e2e/small_job.h"
#include "tests/support/paths.h"
#include "tests/support/status_matchers.h"
#include "tests/support/test_daemon.h"
#include "util/system/file.h"

namespace tracectl {
namespace {

using ::testing::HasSubstr;

std::string DeployFile(absl::string_view name) {
  return absl::StrCat(kSourceDir, "/deploy/", name);
}

Finished MakeCertificates(const TempDir& dir, const Arguments& arguments) {
  return RunProgram(Arguments{DeployFile("tracectl-certs")} + arguments, {.directory = dir.path()});
}

// systemd's end of sd_notify.
class NotifySocket {
 public:
  explicit NotifySocket(const std::string& path) {
    sockaddr_un address = {.sun_family = AF_UNIX};
    path.copy(address.sun_path, sizeof address.sun_path - 1);
    EXPECT_EQ(bind(socket_.get(), reinterpret_cast<sockaddr*>(&address), sizeof address), 0);
  }

  // Passes over other messages until this one comes.
  bool Receives(absl::string_view wanted) const {
    return Eventually([&] {
      char message[256];
      for (ssize_t size = 0; (size = recv(socket_.get(), message, sizeof message, 0)) > 0;) {
        if (absl::StartsWith({message, static_cast<size_t>(size)}, wanted)) return true;
      }
      return false;
    });
  }

 private:
  UniqueFd socket_{socket(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)};
};

TEST(Service, TellsSystemdOfReadinessLifeReloadAndStop) {
  const TempDir dir;
  const NotifySocket systemd(dir.Path("notify"));
  const std::string address = "unix:" + dir.Path("socket");
  ChildProcess daemon(
      {BuiltProgram("tracectld"), "--config", dir.Write("config.yaml", ""), "--listen", address,
       "--state-dir", dir.Path("state")},
      {.environment = {{"NOTIFY_SOCKET", dir.Path("notify")}, {"WATCHDOG_USEC", "90000"}}});
  ASSERT_TRUE(systemd.Receives("READY=1")) << daemon.err();
  EXPECT_EQ(TracectlOutput({"--server", address, "query", "--count"}), "0\n");
  for (int i = 0; i < 3; ++i) ASSERT_TRUE(systemd.Receives("WATCHDOG=1"));

  dir.Write("run/trace.json", SmallTrace(0));
  dir.Write("config.yaml", "watch: [run]\n");
  daemon.Signal(SIGHUP);
  ASSERT_TRUE(systemd.Receives("RELOADING=1"));
  ASSERT_TRUE(systemd.Receives("READY=1"));
  TracectlOutput({"--server", address, "wait"});
  EXPECT_EQ(TracectlOutput({"--server", address, "query", "--count"}), "5\n");

  daemon.Signal(SIGTERM);
  EXPECT_TRUE(systemd.Receives("STOPPING=1"));
  EXPECT_EQ(daemon.Wait().exit_code, 0);
}

TEST(Service, TheDefaultConfigIsValidAndSoIsEachSettingThatItSuggests) {
  const auto check = [](const std::string& path) {
    const Finished finished =
        RunProgram({BuiltProgram("tracectld"), "--config", path, "--check-config"});
    EXPECT_EQ(finished.exit_code, 0) << finished;
  };
  check(DeployFile("tracectld.yaml"));

  const TempDir dir;
  ASSERT_EQ(MakeCertificates(dir, {".", "node"}).exit_code, 0);
  std::filesystem::rename(dir.Path("hosts/node"), dir.Path("tls"));
  std::filesystem::permissions(dir.Write("token", std::string(32, 't')),
                               std::filesystem::perms::owner_read);
  dir.Write("rules.yaml", kStepRules);
  ASSERT_OK_AND_ASSIGN(const std::string config,
                       ReadWholeFile(DeployFile("tracectld.yaml"), 1 << 20));
  check(dir.Write("all.yaml", absl::StrReplaceAll(config, {{"\n#", "\n"},
                                                           {"\n#\n", "\n"},
                                                           {"\n# ", "\n# "},
                                                           {"\n#  -", "\n  -"},
                                                           {"/etc/tracectl", dir.path()},
                                                           {"group: tracectl", "group: root"},
                                                           {"gpu[01-64]", "127.0.0.[1-2]"}})));
}

class SmallCluster : public testing::Test {
 protected:
  SmallCluster() {
    const Finished made = MakeCertificates(dir, {"certs", "localhost,127.0.0.1", "--user", "me"});
    EXPECT_EQ(made.exit_code, 0) << made;
    const std::string tls = dir.Path("certs/hosts/localhost/");
    daemon.emplace(Arguments{"--watch", dir.Write("a.json", SmallTrace(0)), "--listen", address,
                             "--tls-cert", tls + "cert.pem", "--tls-key", tls + "key.pem",
                             "--tls-ca", tls + "ca.pem"});
    daemon->WaitForFiles();
  }

  // Runs tracectl with a user's client.yaml, and with the programs in bin/ as Slurm's.
  Finished As(const std::string& user, const Arguments& arguments) const {
    return RunTracectl(arguments,
                       {.environment = {{"TRACECTL_CONFIG", dir.Path(user + "/client.yaml")},
                                        {"PATH", dir.Path("bin")}}});
  }

  void FakeSlurm(const std::string& program, const std::string& script) const {
    std::filesystem::permissions(dir.Write("bin/" + program, "#!/bin/sh\n" + script),
                                 std::filesystem::perms::owner_all);
  }

  const TempDir dir;
  const std::string address = absl::StrCat("127.0.0.1:", FreePort());
  std::optional<TestDaemon> daemon;
};

TEST_F(SmallCluster, OneCommandsCertificatesAdmitItsUsersAndHostsOnly) {
  const Arguments count = {"--server", address, "query", "--count"};
  EXPECT_EQ(As("certs/users/me", count).out, "5\n");
  EXPECT_EQ(MakeCertificates(dir, {"certs", "localhost,127.0.0.1", "--user", "later"}).out,
            "Made certs/users/later\n");
  EXPECT_EQ(As("certs/users/later", count).out, "5\n");
  std::filesystem::copy(dir.Path("certs/users/me/client.yaml"), dir.Path("certs/hosts/localhost"));
  EXPECT_EQ(As("certs/hosts/localhost", count).out, "5\n");

  MakeCertificates(dir, {"other", "--user", "me"});
  const Finished stranger =
      As("other/users/me", count + Arguments{"--tls-ca", dir.Path("certs/ca.pem")});
  EXPECT_EQ(stranger.exit_code, 1);
  EXPECT_THAT(stranger.err, testing::StartsWith("error: cannot reach the daemon at " + address));
  EXPECT_THAT(
      As("other/users/me", count).err,
      testing::AllOf(testing::StartsWith("error: "), HasSubstr("certificate verify failed")));
  EXPECT_EQ(MakeCertificates(dir, {"certs", "../gpu"}).exit_code, 2);
}

TEST_F(SmallCluster, AJobIdStandsForItsNodes) {
  const auto count = [&](const char* job) {
    return As("certs/users/me", {"--job", job, "query", "--count"});
  };
  EXPECT_THAT(count("1").err, HasSubstr("needs Slurm's squeue"));

  const std::string dead = absl::StrCat("127.0.0.1:", FreePort());
  FakeSlurm("squeue", absl::StrCat("case $* in *--jobs=1) echo ", address, ";; *) exit 1;; esac"));
  FakeSlurm("sacct", absl::StrCat("case $* in *--jobs=2) echo ", address, "; echo ", dead,
                                  ";; *) echo None assigned;; esac"));
  EXPECT_EQ(count("1").out, "5\n");
  const Finished ended = count("2");
  EXPECT_EQ(ended.exit_code, 3);
  EXPECT_EQ(ended.out, "5\n");
  EXPECT_THAT(ended.err, HasSubstr(dead));
  EXPECT_THAT(count("3").err, HasSubstr("no nodes for job 3"));
  EXPECT_EQ(count("1; true").exit_code, 2);

  const Finished status = As("certs/users/me", {"--job", "2", "status", "--format", "jsonl"});
  EXPECT_EQ(status.exit_code, 3);
  EXPECT_THAT(ValuesOf(ParseJsonRows(status.out), "events"), testing::ElementsAre("5", "null"));
  EXPECT_EQ(As("certs/users/me", {"--job", "1", "watch", dir.path()}).exit_code, 2);
}

}  // namespace
}  // namespace tracectl
