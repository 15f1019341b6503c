#include "clients/common/connection.h"

#include <sys/socket.h>
#include <sys/un.h>

#include <cstdlib>
#include <filesystem>

#include "clients/common/connection_options.h"
#include "gmock/gmock.h"
#include "tests/support/status_matchers.h"
#include "tests/support/temp_dir.h"

namespace tracectl {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

class ClientConfigTest : public testing::Test {
 protected:
  ClientConfigTest() { ClearVariables(); }
  ~ClientConfigTest() override { ClearVariables(); }

  static void ClearVariables() {
    for (const char* name :
         {"CONFIG", "SERVER", "HOSTS", "TLS_CA", "TLS_CERT", "TLS_KEY", "TOKEN_FILE"}) {
      unsetenv((std::string("TRACECTL_") + name).c_str());
    }
  }

  absl::StatusOr<ConnectionOptions> Resolve(absl::string_view config,
                                            ConnectionOptions given = {}) {
    setenv("TRACECTL_CONFIG", dir.Write("client.yaml", config).c_str(), /*replace=*/1);
    return WithConfiguredDefaults(std::move(given));
  }

  TempDir dir;
};

TEST_F(ClientConfigTest, FlagsBeatTheEnvironmentWhichBeatsTheFile) {
  setenv("TRACECTL_TLS_CA", "env-ca", 1);
  setenv("TRACECTL_TLS_KEY", "env-key", 1);
  ASSERT_OK_AND_ASSIGN(
      const ConnectionOptions options,
      Resolve(
          "\uFEFF# 集群\r\nserver: login\r\ntls_ca: a\r\ntls_cert: /c\r\ntoken_file: 密钥/t\r\n",
          {.hosts = "gpu[1-2]", .credentials = {.key_file = "flag-key"}}));
  EXPECT_THAT(ToArguments(options),
              ElementsAre("--hosts", "gpu[1-2]", "--tls-ca", "env-ca", "--tls-cert", "/c",
                          "--tls-key", "flag-key", "--token-file", dir.Path("密钥/t")));
}

TEST_F(ClientConfigTest, MistakesHaveAPosition) {
  const std::pair<const char*, const char*> cases[] = {
      {"server: a\ntoken: b\n", "client.yaml:2:1: unknown key 'token'; use server, hosts, tls_ca"},
      {"# a\rport: 1\r", "client.yaml:2:1: unknown key 'port'"},
      {"server: a\nserver: b\n", "client.yaml:2:1: 'server' is set twice"},
      {"hosts: [a, b]\n", "client.yaml:1:1: hosts: expected one HOSTLIST"},
      {"server：login\n", "client.yaml:1:1: expected lines like 'key: value'"},
      {"server: a\ntls_ca: [\n", "not valid YAML"},
      {"server: a\nhosts: b\n", "client.yaml sets both the server and the hosts"},
  };
  for (const auto& [config, message] : cases) {
    EXPECT_THAT(Resolve(config).status().ToString(), HasSubstr(message));
  }
}

TEST(IsRemote, GoesByTheKindOfAddress) {
  for (const char* address : {"gpu01", "localhost2:1", "10.0.0.7:7437", "[fd00::1]"}) {
    EXPECT_TRUE(IsRemote(address)) << address;
  }
  for (const char* address : {"unix:/run/s", "localhost", "127.0.0.1:9", "[::1]"}) {
    EXPECT_FALSE(IsRemote(address)) << address;
  }
}

UniqueFd ListenAt(const std::string& path) {
  UniqueFd listener(socket(AF_UNIX, SOCK_STREAM, 0));
  sockaddr_un address = {.sun_family = AF_UNIX};
  path.copy(address.sun_path, sizeof address.sun_path - 1);
  EXPECT_EQ(bind(listener.get(), reinterpret_cast<sockaddr*>(&address), sizeof address), 0);
  EXPECT_EQ(listen(listener.get(), 8), 0);
  return listener;
}

TEST(ChooseSocket, PrefersTheUsersDaemonOnlyWhileItRunsInTheirOwnDirectory) {
  const TempDir dir;
  const std::string user = dir.Path("socket");
  EXPECT_EQ(ChooseSocket(user, "system"), "system");
  {
    const UniqueFd listener = ListenAt(user);
    EXPECT_EQ(ChooseSocket(user, "system"), user);
    std::filesystem::create_directory_symlink(dir.path(), dir.Path("planted"));
    EXPECT_EQ(ChooseSocket(dir.Path("planted/socket"), "system"), "system");
  }
  EXPECT_EQ(ChooseSocket(user, "system"), "system");
}

}  // namespace
}  // namespace tracectl
