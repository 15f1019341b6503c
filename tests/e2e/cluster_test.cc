#include <csignal>
#include <deque>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "clients/common/connection.h"
#include "gmock/gmock.h"
#include "tests/e2e/json_rows.h"
#include "tests/support/certificates.h"
#include "tests/support/status_matchers.h"
#include "tests/support/test_daemon.h"

namespace tracectl {
namespace {

using ::testing::HasSubstr;

constexpr int kClusterNodes = 3;
constexpr int kClusterSteps = 30;

// Node N holds the steps N, N + 3, ... of rank N, each 7 ms long, 10 ms apart. Node 0 lists all
// three as its peers, as it would if every node had the same config.
class ClusterTest : public testing::Test {
 protected:
  ClusterTest() {
    const std::string rules = files_.Write("rules.yaml", R"(
trace:
  timestamp_unit: unix_ms
  events:
    - {name: work, start_pattern: '(\d+) begin (\d+)', end_pattern: '(\d+) end (\d+)', id_group: 2}
)");
    for (int step = 0; step < kClusterSteps; ++step) AppendStep(step);
    for (int node = 0; node < kClusterNodes; ++node) {
      addresses_.push_back(absl::StrCat("127.0.0.1:", FreePort()));
    }
    for (int node = 0; node < kClusterNodes; ++node) {
      const Arguments flags = {"--listen", addresses_[node],
                               "--host",   absl::StrCat("gpu", node),
                               "--rules",  rules,
                               "--watch",  files_.Path(absl::StrCat(node, "/job")),
                               "--watch",  files_.Path("shared/job"),
                               "--peers",  node == 0 ? absl::StrJoin(addresses_, ",") : ","};
      nodes_.emplace_back(flags + secrets_.IdentityFlags() + secrets_.TrustFlags() +
                          secrets_.TokenFlags());
    }
    // Node 0 started before its peers, and finds them by itself.
    EXPECT_TRUE(Eventually([&] { return RunTracectl(ThroughPeers({"wait"})).exit_code == 0; }));
  }

  static std::string StepLines(int step) {
    const int64_t start_ms = 1'700'000'000'000 + step * 10;
    return absl::StrFormat("%d begin %d\n%d end %d\n", start_ms, step, start_ms + 7, step);
  }
  void AppendStep(int step) {
    const int node = step % kClusterNodes;
    files_.Append(absl::StrFormat("%d/job/rank%d.log", node, node), StepLines(step));
  }

  Arguments ThroughHosts(const Arguments& arguments) const {
    return Arguments{"--hosts", absl::StrJoin(addresses_, ",")} + secrets_.TrustFlags() +
           secrets_.TokenFlags() + arguments;
  }
  Arguments ThroughPeers(const Arguments& arguments) const { return nodes_[0].With(arguments); }
  std::unique_ptr<Connection> Connect() const {
    return *Connection::Open({.server = nodes_[0].address()}, Connection::Purpose::kAskDaemon);
  }

  TempDir files_;
  Certificates secrets_;
  std::vector<std::string> addresses_;
  std::deque<TestDaemon> nodes_;
};

TEST_F(ClusterTest, EveryCallCoversAllNodesOnce) {
  // A node is named as a log's host once it has seen the log grow.
  EXPECT_TRUE(Eventually([&] {
    for (int node = 0; node < kClusterNodes; ++node) {
      files_.Append(absl::StrFormat("%d/job/rank%d.log", node, node), "still running\n");
    }
    return TracectlOutput(ThroughPeers({"query", "--count", "--host", "gpu*"})) == "30\n";
  }));
  const std::vector<JsonRow> rows = TracectlRows(ThroughPeers({"query"}));
  ASSERT_EQ(rows.size(), size_t{kClusterSteps});
  for (int step = 0; step < kClusterSteps; ++step) {
    EXPECT_EQ(rows[step].at("host"), absl::StrCat("gpu", step % kClusterNodes));
  }
  EXPECT_EQ(TracectlRows(ThroughHosts({"query"})), rows);
  EXPECT_EQ(TracectlRows(ThroughHosts({"show", rows[14].at("id")}))[0].at("start_ns"),
            rows[14].at("start_ns"));
  // Node 2's own first event is 20 ms later than the run's.
  EXPECT_EQ(TracectlRows(ThroughPeers({"query", "--range", "18ms..28ms"})), std::vector{rows[2]});
  EXPECT_EQ(TracectlRows(ThroughPeers({"query", "--limit", "2"})), std::vector({rows[0], rows[1]}));
  EXPECT_EQ(TracectlOutput(ThroughPeers({"query", "--count", "--host", "gpu1"})), "10\n");
  EXPECT_EQ(TracectlRows(ThroughPeers({"runs"})).size(), 1U);
  EXPECT_THAT(ValuesOf(TracectlRows(ThroughPeers({"tracks"})), "rank"),
              testing::ElementsAre("0", "1", "2"));
  EXPECT_EQ(TracectlRows(ThroughPeers({"status"})).size(), size_t{kClusterNodes});
  EXPECT_EQ(TracectlRows(ThroughPeers({"stats"}))[0].at("total_ns"), "210000000");
  EXPECT_THAT(RunTracectl(ThroughPeers({"query", "--run", "typo"})).err,
              HasSubstr("runs are: job"));

  TracectlOutput(ThroughHosts({"export", "--output", files_.Path("all.json")}));
  const std::vector<JsonRow> exported = TracectlRows({"query", files_.Path("all.json")});
  for (const char* key : {"start_ns", "dur_ns", "rank", "host", "args"}) {
    EXPECT_EQ(ValuesOf(exported, key), ValuesOf(rows, key)) << key;
  }
}

TEST_F(ClusterTest, SqlAndReportsSpanTheNodes) {
  const auto ask = [&](const std::string& query) {
    return TracectlOutput(ThroughPeers({"sql", query, "--format", "csv"}));
  };
  EXPECT_EQ(ask("SELECT name, count(*) AS n, count(DISTINCT rank) AS ranks FROM events GROUP BY 1"),
            "name,n,ranks\nwork,30,3\n");
  EXPECT_EQ(ask("SELECT rank FROM events ORDER BY start_ns LIMIT 4"), "rank\n0\n1\n2\n0\n");
  // Each pair lies on two nodes.
  EXPECT_EQ(ask("SELECT count(*) AS n FROM events a JOIN events b "
                "ON b.start_ns = a.start_ns + 10000000"),
            "n\n29\n");
  // So many look-ups that the rows are fetched at once.
  EXPECT_EQ(ask("SELECT count(*) AS n FROM events a CROSS JOIN events b CROSS JOIN events c "
                "WHERE c.id = b.id"),
            "n\n900\n");
  EXPECT_THAT(TracectlOutput(ThroughHosts({"report", "--output", "-"})),
              testing::AllOf(HasSubstr("3 files, 30 events"), HasSubstr("\nrank 2")));

  nodes_.pop_back();
  const auto lacking = RunTracectl(ThroughPeers({"sql", "SELECT count(*) FROM events"}));
  EXPECT_EQ(lacking.exit_code, 3);
  EXPECT_THAT(lacking.out, HasSubstr(" 20\n"));
  EXPECT_THAT(RunTracectl(ThroughPeers({"report", "--output", "-"})).out,
              HasSubstr("What this report lacks"));
}

TEST_F(ClusterTest, ViewportsAndSearchesSpanTheNodes) {
  const auto connection = Connect();
  ASSERT_OK_AND_ASSIGN(const auto tracks, connection->Call(&TraceStub::ListTracks, {}));
  v1::ViewportRequest view;
  view.set_width_px(1000);
  ASSERT_OK_AND_ASSIGN(const auto whole, connection->Call(&TraceStub::GetViewport, view));
  ASSERT_EQ(whole.lanes_size(), kClusterNodes);
  EXPECT_EQ(whole.labels(whole.lanes(2).label_indexes(9)).name(), "work");

  view.mutable_filter()->mutable_range()->mutable_begin()->set_unix_ns(whole.begin_ns());
  view.mutable_filter()->mutable_range()->mutable_end()->set_unix_ns(whole.end_ns());
  view.add_lanes()->set_track_key(tracks.tracks(2).key());
  view.mutable_lanes(0)->set_count(1);
  ASSERT_OK_AND_ASSIGN(const auto one, connection->Call(&TraceStub::GetViewport, view));
  ASSERT_EQ(one.lanes_size(), 1);
  EXPECT_EQ(one.lanes(0).start_deltas_ns(0), 20'000'000);

  v1::FindHitRequest find;
  find.set_backward(true);
  for (int step = kClusterSteps - 1; step >= 0; --step) {
    ASSERT_OK_AND_ASSIGN(const auto found, connection->Call(&TraceStub::FindHit, find));
    ASSERT_EQ(found.hit().start_ns() - whole.begin_ns(), step * 10'000'000LL);
    find.set_from_id(found.hit().id());
  }
}

TEST_F(ClusterTest, AFileThatAllNodesSeeCountsOnceWhicheverIsLeft) {
  files_.Write("shared/job/rank7.log", StepLines(1) + StepLines(2));
  nodes_[0].WaitForFiles();
  const Arguments count = {"query", "--count", "--rank", "7"};
  EXPECT_EQ(TracectlOutput(ThroughHosts(count)), "2\n");
  EXPECT_EQ(TracectlRows(ThroughPeers({"sources"})).size(), 4U);
  nodes_[0].Kill();
  EXPECT_EQ(RunTracectl(ThroughHosts(count)).out, "2\n");
}

TEST_F(ClusterTest, AFrozenPeerIsNamedAndRejoins) {
  nodes_[1].process().Signal(SIGSTOP);
  const Finished without = RunTracectl(ThroughPeers({"query", "--count"}));
  EXPECT_EQ(without.exit_code, 3);
  EXPECT_EQ(without.out, "20\n");
  EXPECT_THAT(without.err, HasSubstr(addresses_[1]));

  nodes_[1].process().Signal(SIGCONT);
  EXPECT_TRUE(
      Eventually([&] { return RunTracectl(ThroughPeers({"query", "--count"})).out == "30\n"; }));
}

TEST_F(ClusterTest, AFollowerGetsEachEventOnceThroughAPeersRestart) {
  ChildProcess follower(Arguments{BuiltProgram("tracectl")} +
                        ThroughPeers({"query", "--follow", "--format", "jsonl"}));
  const auto has_printed = [&](size_t rows) {
    return Eventually([&] { return ParseJsonRows(follower.out()).size() >= rows; });
  };
  ASSERT_TRUE(has_printed(kClusterSteps));
  nodes_[1].Kill();
  AppendStep(kClusterSteps);
  AppendStep(kClusterSteps + 1);
  ASSERT_TRUE(has_printed(kClusterSteps + 1));
  ASSERT_TRUE(Eventually([&] { return follower.err().find(addresses_[1]) != std::string::npos; }));

  nodes_[1].Start();
  ASSERT_TRUE(has_printed(kClusterSteps + 2));
  files_.Write("shared/job/rank7.log", StepLines(100));
  ASSERT_TRUE(has_printed(kClusterSteps + 3));
  AppendStep(101);
  ASSERT_TRUE(has_printed(kClusterSteps + 4));
  EXPECT_EQ(ValuesOf(ParseJsonRows(follower.out()), "start_ns"),
            ValuesOf(TracectlRows(ThroughPeers({"query"})), "start_ns"));
}

TEST_F(ClusterTest, AFollowerGetsASharedFileFromWhicheverNodeIsLeft) {
  files_.Write("shared/job/rank7.log", StepLines(1) + StepLines(2));
  nodes_[0].WaitForFiles();
  ChildProcess follower(Arguments{BuiltProgram("tracectl")} +
                        ThroughHosts({"query", "--follow", "--rank", "7", "--format", "jsonl"}));
  const auto has_printed = [&](size_t rows) {
    return Eventually([&] { return ParseJsonRows(follower.out()).size() >= rows; });
  };
  ASSERT_TRUE(has_printed(2));
  for (const int node : {0, 1}) {
    // Its successor sends the new step before the loss is noticed.
    nodes_[node].process().Signal(SIGSTOP);
    files_.Append("shared/job/rank7.log", StepLines(3 + node));
    nodes_[node + 1].WaitForFiles();
    nodes_[node].Kill();
    ASSERT_TRUE(has_printed(3 + node));
  }
  nodes_[0].Start();
  files_.Append("shared/job/rank7.log", StepLines(5));
  ASSERT_TRUE(has_printed(5));
  EXPECT_EQ(ValuesOf(ParseJsonRows(follower.out()), "start_ns"),
            ValuesOf(TracectlRows(nodes_[2].With({"query", "--rank", "7"})), "start_ns"));
}

TEST_F(ClusterTest, ASubscriberHearsOfAPeersLossAndReturn) {
  int stage = 0;
  const absl::Status ended = Connect()->Stream(&TraceStub::Subscribe, {}, [&](v1::Change& change) {
    const int64_t span_ns = change.extent().last_ns() - change.extent().first_ns();
    if (stage == 0 && span_ns == 297'000'000) {
      ++stage;
      nodes_[2].Kill();
    } else if (stage == 1 && !change.gaps().empty()) {
      ++stage;
      EXPECT_EQ(change.gaps(0).peer(), addresses_[2]);
      nodes_[2].Start();
    } else if (stage == 2 && change.gaps().empty()) {
      EXPECT_TRUE(change.structure());
      return absl::AbortedError("seen all");
    }
    return absl::OkStatus();
  });
  EXPECT_TRUE(absl::IsAborted(ended)) << ended;
}

}  // namespace
}  // namespace tracectl
