#include "daemon/app/config.h"

#include "gmock/gmock.h"
#include "tests/support/status_matchers.h"
#include "tests/support/temp_dir.h"

namespace tracectl {
namespace {

using ::testing::ElementsAre;

TEST(ConfigTest, FlagsOverrideTheFile) {
  const TempDir dir;
  const std::string file = dir.Write("config.yaml", R"(
state_dir: state
watch: [/from/file]
run:
  - 预训练=/data/a
run_timezone: 预训练=Asia/Shanghai
retention_size: 2GB
retention_time: 7d
peers: gpu[1-2]
threads: 8
)");
  ASSERT_OK_AND_ASSIGN(const DaemonConfig config,
                       LoadConfig({"--threads", "2", "--config", file, "--watch", "/from/flag"}));
  EXPECT_EQ(config.threads, 2);
  ASSERT_EQ(config.ingest.watches.size(), 2U);
  EXPECT_THAT(config.ingest.watches[0].paths, ElementsAre("/from/flag"));
  EXPECT_EQ(config.ingest.watches[1].run, "预训练");
  EXPECT_EQ(config.ingest.watches[1].timezone, "Asia/Shanghai");
  EXPECT_EQ(config.store.retention_bytes, 2'000'000'000U);
  EXPECT_EQ(config.store.retention_time, absl::Hours(7 * 24));
  EXPECT_THAT(config.peers, ElementsAre("gpu1", "gpu2"));
  EXPECT_THAT(config.server.addresses, ElementsAre("unix:" + dir.Path("state/tracectld.sock")));
}

TEST(ConfigTest, NamesTheCauseOfEachMistake) {
  const TempDir dir;
  const std::string pem = dir.Write("pem", "-----BEGIN CERTIFICATE-----");
  const std::pair<std::vector<std::string>, const char*> cases[] = {
      {{"--config", dir.Write("typo.yaml", "\nwach: /x")}, "typo.yaml:2:1"},
      {{"--listen", "0.0.0.0:7437"}, "needs TLS"},
      {{"--listen", "0.0.0.0:7437", "--tls-cert", pem, "--tls-key", pem}, "know clients"},
      {{"--listen", "/run/socket"}, "unix:PATH"},
      {{"--socket-group", "users"}, "allowed_roots"},
      {{"--run", "/data"}, "NAME=PATH"},
      {{"--run-timezone", "job=UTC"}, "no --run is named 'job'"},
      {{"--retention-size", "10"}, "not a size"},
  };
  for (const auto& [arguments, cause] : cases) {
    EXPECT_THAT(std::string(LoadConfig(arguments).status().message()), testing::HasSubstr(cause));
  }
}

}  // namespace
}  // namespace tracectl
