#include <sqlite3.h>

#include <algorithm>
#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/substitute.h"
#include "daemon/analysis/evidence.h"
#include "daemon/sql/database.h"
#include "daemon/sql/join_cache.h"
#include "daemon/sql/run_sql.h"
#include "daemon/sql/sent_rows.h"
#include "daemon/sql/sql_memory.h"
#include "daemon/sql/store_tables.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/query/random_world.h"
#include "tests/support/snapshot_builder.h"
#include "tests/support/status_matchers.h"
#include "util/status_macros.h"

namespace tracectl {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Lines = std::vector<std::string>;

// Has each source on a node of its own, whose rows come packed as they do from a peer.
class TablesOfNodes final : public Tables {
 public:
  TablesOfNodes(const Snapshot& all, const v1::Filter& filter, const Cancellation& stop, int* scans)
      : scans_(scans) {
    for (const auto& source : all.sources) {
      const auto own = std::make_shared<Snapshot>(Snapshot{.sources = {source}});
      nodes_.push_back(*OpenStoreTables(own, filter, stop));
    }
  }

  std::unique_ptr<RowCursor> Scan(const v1::TableScan& scan) override {
    ++*scans_;
    std::vector<SentBatches> senders;
    for (const auto& node : nodes_) {
      std::deque<v1::TableRows> sent;
      status_.Update(SendRows(*node, scan, {}, [&](const v1::TableRows& batch) {
        sent.push_back(batch);
        return absl::OkStatus();
      }));
      senders.emplace_back([sent, next = size_t{0}]() mutable {
        return next < sent.size() ? std::make_unique<v1::TableRows>(sent[next++]) : nullptr;
      });
    }
    return MergeSentRows(scan, std::move(senders), &status_);
  }

  absl::Status status() const override { return status_; }
  void ReportGaps(google::protobuf::RepeatedPtrField<v1::Gap>* /*gaps*/) const override {}

 private:
  int* scans_;
  std::vector<std::unique_ptr<Tables>> nodes_;
  absl::Status status_;
};

struct SqlQuestion {
  absl::StatusOr<v1::SqlBatch> Batch(const std::string& query) {
    request.set_query(query);
    const auto open = [&](const Cancellation& stop) -> absl::StatusOr<std::unique_ptr<Tables>> {
      if (!across_nodes) return OpenStoreTables(snapshot, request.filter(), stop);
      return WithJoinCache(
          std::make_unique<TablesOfNodes>(*snapshot, request.filter(), stop, &scans), 3);
    };
    const auto collect = [&](const v1::EvidenceRequest& wanted) {
      return CollectEvidence(*snapshot, wanted, {});
    };
    v1::SqlBatch all;
    RETURN_IF_ERROR(RunSql(request, open, collect, cancellation, [&](const v1::SqlBatch& batch) {
      all.MergeFrom(batch);
      return absl::OkStatus();
    }));
    return all;
  }

  // Each row with "|" between its values, or else the error.
  Lines Rows(const std::string& query) {
    const absl::StatusOr<v1::SqlBatch> all = Batch(query);
    if (!all.ok()) return {all.status().ToString()};
    Lines lines;
    for (const v1::SqlBatch::Row& row : all->rows()) {
      lines.push_back(absl::StrJoin(row.values(), "|", [](std::string* out, const auto& value) {
        if (value.has_integer()) absl::StrAppend(out, value.integer());
        if (value.has_number()) absl::StrAppend(out, value.number());
        absl::StrAppend(out, value.text());
      }));
    }
    return lines;
  }

  std::shared_ptr<const Snapshot> snapshot = std::make_shared<Snapshot>();
  bool across_nodes = false;
  v1::SqlRequest request;
  Cancellation cancellation;
  int scans = 0;
};

int64_t PlainEnd(const PlainEvent& event) {
  return event.dur_ns == kOpenDuration ? kMaxTime : event.start_ns + event.dur_ns;
}

// By trying every slice. A source's instants belong to its first thread.
const PlainEvent* PlainParent(const std::vector<PlainEvent>& all, const PlainEvent& event) {
  const auto nesting = [](const PlainEvent& e) {
    return std::tuple(e.start_ns, -PlainEnd(e), e.order.ordinal);
  };
  const bool is_slice = event.kind == EventKind::kSlice;
  const PlainEvent* parent = nullptr;
  for (const PlainEvent& other : all) {
    if (other.start_ns > event.start_ns || event.kind == EventKind::kCounter) break;
    if (other.rank != event.rank || other.order.track != (is_slice ? event.order.track : 0) ||
        PlainEnd(other) < PlainEnd(event) || (is_slice && nesting(other) >= nesting(event))) {
      continue;
    }
    if (parent == nullptr || nesting(other) > nesting(*parent)) parent = &other;
  }
  return parent;
}

// The model: the selected events, copied into an ordinary table.
class PlainTable {
 public:
  PlainTable(const std::vector<PlainEvent>& all, const std::vector<PlainEvent>& selected) {
    sqlite3* opened = nullptr;
    sqlite3_open(":memory:", &opened);
    database_.reset(opened);
    Rows(
        "CREATE TABLE events(id TEXT, parent TEXT, kind TEXT, rank INTEGER, name TEXT, args TEXT, "
        "start_ns INTEGER, dur_ns INTEGER, self_ns INTEGER, value REAL, "
        "end_ns INTEGER AS (start_ns + dur_ns))");
    absl::flat_hash_map<std::string, std::string> parents;
    absl::flat_hash_map<std::string, std::pair<int64_t, int64_t>> covered;  // How much, until when.
    for (const PlainEvent& event : all) {
      const PlainEvent* parent = PlainParent(all, event);
      if (parent == nullptr) continue;
      parents[event.id] = parent->id;
      if (event.kind != EventKind::kSlice || parent->dur_ns == kOpenDuration) continue;
      auto& [sum_ns, until_ns] = covered.try_emplace(parent->id, 0, kMinTime).first->second;
      sum_ns += std::max<int64_t>(0, PlainEnd(event) - std::max(until_ns, event.start_ns));
      until_ns = std::max(until_ns, PlainEnd(event));
    }
    constexpr const char* kKinds[] = {"slice", "instant", "counter"};
    for (const PlainEvent& e : selected) {
      const auto or_null = [](bool set, auto value) { return set ? absl::StrCat(value) : "NULL"; };
      const bool open = e.dur_ns == kOpenDuration;
      Rows(absl::Substitute(
          "INSERT INTO events VALUES('$0', nullif('$1', ''), '$2', $3, '$4', '$5', $6, $7, $8, $9)",
          e.id, parents[e.id], kKinds[static_cast<int>(e.kind)], e.rank, e.name, e.args, e.start_ns,
          or_null(!open, e.dur_ns),
          or_null(!open && e.kind == EventKind::kSlice, e.dur_ns - covered[e.id].first),
          or_null(e.kind == EventKind::kCounter, e.value)));
    }
  }

  Lines Rows(const std::string& query) {
    Lines lines;
    const auto add = [](void* out, int count, char** values, char** /*names*/) {
      static_cast<Lines*>(out)->push_back(
          absl::StrJoin(values, values + count, "|", [](std::string* line, const char* value) {
            absl::StrAppend(line, absl::NullSafeStringView(value));
          }));
      return 0;
    };
    EXPECT_EQ(sqlite3_exec(database_.get(), query.c_str(), add, &lines, nullptr), SQLITE_OK)
        << query;
    return lines;
  }

 private:
  SqlDatabase database_;
};

// $0 is a random condition on `e`. Each has one order.
constexpr const char* kSqlShapes[] = {
    "SELECT id, parent, kind, rank, name, args, start_ns, dur_ns, end_ns, self_ns, "
    "CAST(value AS INTEGER) FROM events e WHERE $0 ORDER BY id",
    "SELECT start_ns FROM events e WHERE $0 ORDER BY start_ns",
    "SELECT name, count(*), sum(dur_ns), sum(self_ns) FROM events e WHERE $0 GROUP BY name",
    "SELECT rank, name, kind, max(args), min(id) FROM events e WHERE $0 GROUP BY 1, 2, 3",
    "SELECT name, rank FROM events e WHERE $0 ORDER BY name DESC, rank",
    "SELECT DISTINCT kind, name FROM events e WHERE $0 ORDER BY 1, 2",
    "SELECT name FROM events e WHERE $0 ORDER BY name COLLATE NOCASE",
    "SELECT count(*) FROM events e WHERE $0",
    "SELECT p.name, count(*), sum(p.self_ns) FROM events e JOIN events p ON p.id = e.parent "
    "WHERE $0 GROUP BY 1",
    "SELECT id, (SELECT count(*) FROM events c WHERE c.parent = e.id) FROM events e "
    "WHERE $0 AND dur_ns > 300 ORDER BY id",
    "SELECT count(*), sum(o.dur_ns) FROM events e JOIN events o ON o.rank = e.rank AND "
    "o.start_ns BETWEEN e.start_ns AND e.end_ns WHERE $0 AND e.dur_ns > 1500",
    "SELECT count(*), count(e.name) FROM (SELECT 1 AS rank) r FULL JOIN events e "
    "ON e.rank = r.rank WHERE $0",
    "SELECT count(*) FROM events WHERE id IN (SELECT parent FROM events e WHERE $0)"};

std::string RandomSqlCondition(const std::vector<PlainEvent>& events, std::mt19937_64& random) {
  // $0 to $3 are the start, the length, the name and the id of some event.
  constexpr const char* kTerms[] = {"e.start_ns = $0",
                                    "e.start_ns > $0",
                                    "e.start_ns <= $0",
                                    "e.start_ns < $0.5",
                                    "e.start_ns >= '$0'",
                                    "e.end_ns >= $0",
                                    "e.end_ns < $0 + $1",
                                    "e.end_ns = $0 + $1",
                                    "e.start_ns < $0 AND e.end_ns > $0 + 9",
                                    "e.dur_ns = $1",
                                    "e.dur_ns > $1",
                                    "e.dur_ns < 1e30",
                                    "e.dur_ns IS NULL",
                                    "e.dur_ns IN (0, $1, 2.0)",
                                    "e.self_ns < $1",
                                    "e.name = '$2'",
                                    "e.name LIKE '%WARD'",
                                    "e.name GLOB '*加*'",
                                    "e.name != '$2'",
                                    "e.name > '$2'",
                                    "e.name = 'BACKWARD' COLLATE NOCASE",
                                    "e.name = NULL",
                                    "e.rank = '1'",
                                    "e.name IN ('loss', NULL, '$2')",
                                    "e.rank IN (2, 0, 2)",
                                    "e.rank >= 1",
                                    "e.kind = 'slice'",
                                    "e.id = '$3'",
                                    "e.parent = '$3'",
                                    "e.id IN ('$3', 'none')"};
  const auto term = [&] {
    const PlainEvent& event = events[random() % events.size()];
    return absl::Substitute(kTerms[random() % std::size(kTerms)], event.start_ns, event.dur_ns,
                            event.name, event.id);
  };
  std::string condition = term();
  while (random() % 2 == 0) {
    condition = absl::StrCat("(", condition, random() % 3 == 0 ? " OR " : " AND ", term(), ")");
  }
  return condition;
}

TEST(SqlTest, AgreesWithACopyInAnOrdinaryTable) {
  for (int seed = 0; seed < 8; ++seed) {
    RandomWorld world(seed);
    v1::Filter everything;
    everything.mutable_range()->mutable_begin()->set_unix_ns(kMinTime);
    everything.mutable_range()->mutable_end()->set_unix_ns(kMaxTime);
    const std::vector<PlainEvent> all = world.Scan(everything);
    SqlQuestion ask{.snapshot = world.snapshot()};
    *ask.request.mutable_filter() = seed < 5 ? everything : world.RandomFilter();
    PlainTable model(all, world.Scan(ask.request.filter()));
    for (int round = 0; round < 60; ++round) {
      const std::string query = absl::Substitute(
          kSqlShapes[round % std::size(kSqlShapes)],
          round < std::ssize(kSqlShapes) ? "1" : RandomSqlCondition(all, world.random));
      const Lines expected = model.Rows(query);
      for (const bool across_nodes : {false, true}) {
        ask.across_nodes = across_nodes;
        ASSERT_EQ(ask.Rows(query), expected) << "seed " << seed << ", " << across_nodes << query;
      }
    }
  }
}

// Two steps, in each of which an operator launches a kernel that runs late.
std::shared_ptr<const Snapshot> TwoStepsOfRanks(int ranks) {
  SnapshotBuilder builder;
  for (int rank = 0; rank < ranks; ++rank) {
    SourceBuilder& trace = builder.AddSource(absl::StrCat("rank", rank, ".json"));
    const uint32_t cpu = trace.AddTrack({}, rank);
    const uint32_t gpu = trace.AddTrack({.device = Device::kGpu}, rank);
    for (const int64_t step : {1, 2}) {
      const std::string name = absl::StrCat("ProfilerStep#", step);
      const int64_t at_ns = 100 * step;
      trace.Add(
          {.track = cpu, .start_ns = at_ns, .dur_ns = 100, .name = name, .role = Role::kStep});
      trace.Add({.track = cpu, .start_ns = at_ns + 10, .dur_ns = 30, .name = "aten::mm"});
      trace.AddFlow(
          trace.Add({.track = cpu, .start_ns = at_ns + 20, .dur_ns = 5, .name = "launch"}),
          trace.Add({.track = gpu,
                     .start_ns = at_ns + 110,
                     .dur_ns = 10 * step + rank,
                     .name = "gemm",
                     .role = Role::kCompute}));
    }
  }
  return builder.Build();
}

TEST(SqlTest, JoinsStepsFlowsAndEvents) {
  for (const bool across_nodes : {false, true}) {
    SqlQuestion ask{TwoStepsOfRanks(2), across_nodes};
    EXPECT_THAT(ask.Rows("SELECT rank, step, attempt, start_ns, dur_ns, end_ns, gpu_ns FROM steps "
                         "ORDER BY 1, 2"),
                ElementsAre("0|1|1|100|100|200|10", "0|2|1|200|100|300|20", "1|1|1|100|100|200|11",
                            "1|2|1|200|100|300|21"));
    EXPECT_THAT(ask.Rows("SELECT name, self_ns, gpu_ns FROM events WHERE rank = 1 AND step = 1 "
                         "ORDER BY start_ns"),
                ElementsAre("ProfilerStep#1|70|11", "aten::mm|25|11", "launch|5|11", "gemm|11|0"));
    EXPECT_THAT(
        ask.Rows("SELECT op.name, sum(k.dur_ns) FROM events k JOIN flows f ON f.to_id = k.id "
                 "JOIN events l ON l.id = f.from_id JOIN events op ON op.id = l.parent "
                 "GROUP BY 1"),
        ElementsAre("aten::mm|62"));
    EXPECT_THAT(ask.Rows("SELECT l.start_ns FROM events k JOIN events l ON l.id = k.launch "
                         "WHERE k.rank = 0 AND NOT k.from_log ORDER BY 1"),
                ElementsAre("120", "220"));
    EXPECT_THAT(ask.Rows("SELECT rank, to_ns - from_ns FROM flows WHERE from_ns > 200 ORDER BY 1"),
                ElementsAre("0|90", "1|90"));
    ask.request.mutable_filter()->add_names("gemm");
    ask.request.mutable_filter()->mutable_range()->mutable_begin()->set_unix_ns(300);
    EXPECT_THAT(ask.Rows("SELECT from_ns FROM flows"), ElementsAre("220", "220"));
  }
}

TEST(SqlTest, ALogsFigureHasTheStepOfItsLine) {
  SnapshotBuilder builder;
  SourceBuilder& log = builder.AddSource("train.log", SourceFormat::kLog);
  const uint32_t steps = log.AddTrack({});
  const uint32_t losses = log.AddTrack({.kind = EventKind::kCounter});
  for (const int64_t step : {1, 2, 3, 4}) {
    // The first two lines tell no time.
    const int64_t dur_ns = step > 2 ? 100 : 0;
    const int64_t end_ns = dur_ns * (step - 2);
    const std::string args = absl::StrCat(R"({"step":)", step, "}");
    log.Add({.track = steps,
             .start_ns = end_ns - dur_ns,
             .dur_ns = dur_ns,
             .name = "step",
             .args = args,
             .role = Role::kStep});
    log.Add({.track = losses, .start_ns = end_ns, .value = 10.0 * step, .name = "loss"});
  }
  SqlQuestion ask{builder.Build()};
  EXPECT_THAT(ask.Rows("SELECT step, count(*), sum(value) FROM events GROUP BY 1"),
              ElementsAre("1|2|10", "2|2|20", "3|2|30", "4|2|40"));
}

TEST(SqlTest, AFileThatRepeatsALogNumbersItsFiguresButAddsNoSteps) {
  SnapshotBuilder builder;
  for (const bool buffered : {false, true}) {
    SourceBuilder& log = builder.AddSource(buffered ? "tfevents" : "train.log", SourceFormat::kLog);
    const uint32_t notes = log.AddTrack({.kind = EventKind::kInstant});
    const uint32_t steps = log.AddTrack({});
    const uint32_t losses = log.AddTrack({.kind = EventKind::kCounter});
    if (buffered) log.Add({.track = notes, .name = "buffered", .role = Role::kBuffered});
    for (const int64_t step : {1, 2}) {
      const std::string args = absl::StrCat(R"({"step":)", step, "}");
      log.Add({.track = steps,
               .start_ns = 100 * step,
               .dur_ns = 100,
               .name = "step",
               .args = args,
               .role = Role::kStep});
      log.Add({.track = losses, .start_ns = 100 * step + 100, .name = "loss"});
    }
  }
  SqlQuestion ask{builder.Build()};
  EXPECT_THAT(ask.Rows("SELECT step, count(*) FROM events WHERE name = 'loss' GROUP BY 1"),
              ElementsAre("1|2", "2|2"));
  EXPECT_THAT(ask.Rows("SELECT source FROM steps"), ElementsAre("train.log", "train.log"));
}

TEST(SqlTest, TakesMediansOverWindows) {
  EXPECT_THAT(SqlQuestion().Rows("SELECT median(value) OVER (), percentile(value, 100) OVER "
                                 "(ROWS 1 PRECEDING) FROM json_each('[9, 1, null, null, 4.5]')"),
              ElementsAre("4.5|9", "4.5|9", "4.5|1", "4.5|", "4.5|4.5"));
}

TEST(SqlTest, AJoinAcrossNodesDoesNotAskForEachRow) {
  SqlQuestion ask{TwoStepsOfRanks(50), /*across_nodes=*/true};
  EXPECT_THAT(ask.Rows("SELECT count(*) FROM flows CROSS JOIN events ON id = to_id"),
              ElementsAre("100"));
  EXPECT_LT(ask.scans, 10);
}

TEST(SqlTest, GroupsMoreRowsThanItHasMemoryFor) {
  SnapshotBuilder builder;
  SourceBuilder& trace = builder.AddSource("trace.json");
  const uint32_t track = trace.AddTrack({});
  constexpr const char* kNames[] = {"a", "b", "c"};
  for (int64_t i = 0; i < 90'000; ++i) {
    trace.Add({.track = track, .start_ns = 10 * i, .dur_ns = i % 3, .name = kNames[i % 3]});
  }
  SqlQuestion ask{builder.Build()};
  SqlMemoryShare other_queries;
  ASSERT_TRUE(other_queries.Resize(kSqlMemoryBytes - 1'500'000));
  EXPECT_THAT(ask.Rows("SELECT name, count(id), sum(dur_ns) FROM events GROUP BY name"),
              ElementsAre("a|30000|0", "b|30000|30000", "c|30000|60000"));
  EXPECT_THAT(ask.Rows("SELECT count(id) FROM events GROUP BY dur_ns"),
              ElementsAre(HasSubstr("RESOURCE_EXHAUSTED: the query needs more than the 1.00 GB")));
  EXPECT_TRUE(other_queries.Resize(kSqlMemoryBytes)) << "some memory was not given back";
}

TEST(SqlTest, RefusesAllButOneStatementThatReads) {
  const std::pair<const char*, const char*> cases[] = {
      {"ATTACH ':memory:' AS other", "only reads"},
      {"VACUUM", "only reads"},
      {"DELETE FROM events", "only reads"},
      {"CREATE TEMP TABLE t AS SELECT 1", "only reads"},
      {"PRAGMA temp_store = FILE", "only reads"},
      {"BEGIN", "only reads"},
      {"SELECT load_extension('none')", "not authorized"},
      {"SELECT * FROM dbstat", "the tables are"},
      {"SHOW TABLES", "The tables are"},
      {"SELECT 1; SELECT 2", "several statements"},
      {" -- nothing\n;", "empty"},
      {"SELECT '步'\n, '步', \"naem\" FROM events",
       "line 2, column 8 of the query: no such column"},
      {"SELECT percentile(1, 101)", "from 0 to 100"}};
  for (const auto& [query, error] : cases) {
    const absl::Status status = SqlQuestion().Batch(query).status();
    EXPECT_TRUE(absl::IsInvalidArgument(status)) << query;
    EXPECT_THAT(status.message(), HasSubstr(error)) << query;
  }
  EXPECT_THAT(SqlQuestion().Rows("\xEF\xBB\xBF-- As saved on Windows\r\nSELECT 1;\r\n"),
              ElementsAre("1"));
}

TEST(SqlTest, StopsAtItsLimitsAndWhenCancelled) {
  const std::string endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) ";
  SqlQuestion limited;
  limited.request.set_limit(5000);
  const absl::StatusOr<v1::SqlBatch> some = limited.Batch(endless + "SELECT i FROM n");
  ASSERT_OK(some.status());
  EXPECT_EQ(some->rows_size(), 5000);
  EXPECT_TRUE(some->truncated());
  EXPECT_FALSE(limited.Batch(endless + "SELECT i FROM n LIMIT 5000")->truncated());

  limited.request.set_time_limit_ns(20'000'000);
  EXPECT_THAT(limited.Rows(endless + "SELECT count(*) FROM n"),
              ElementsAre(HasSubstr("longer than its limit of 20.0 ms")));

  int checks = 0;
  SqlQuestion cancelled{.cancellation = Cancellation([&] { return ++checks > 10; })};
  EXPECT_TRUE(absl::IsCancelled(cancelled.Batch(endless + "SELECT count(*) FROM n").status()));
}

TEST(SqlTest, GivesValuesThatEveryFormatCanHold) {
  SqlQuestion ask{TwoStepsOfRanks(1)};
  EXPECT_THAT(ask.Rows("SELECT x'00ff', CAST(x'ff' AS TEXT), short_name('void a::f<int>(int)')"),
              ElementsAre("00ff|\xEF\xBF\xBD|f"));
  EXPECT_THAT(ask.Rows("SELECT median(value), percentile(value, 0), percentile(value, 75.1), "
                       "median(NULL) FROM json_each('[4, 1700000000000000001, null, 3, 1]')"),
              ElementsAre("3|1|1700000000000000001|"));
  EXPECT_THAT(ask.Rows("SELECT args FROM events WHERE start_ns = 100 UNION ALL SELECT 'plain'"),
              ElementsAre("{}", "\"plain\""));
  const absl::StatusOr<v1::SqlBatch> twice = ask.Batch("SELECT name, name, 1 AS '' FROM events");
  ASSERT_OK(twice.status());
  EXPECT_EQ(twice->columns(1).name(), "name_2");
  EXPECT_EQ(twice->columns(2).name(), "column");
}

}  // namespace
}  // namespace tracectl
