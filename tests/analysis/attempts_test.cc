#include "daemon/analysis/roster/attempts.h"

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "daemon/analysis/roster/roster.h"
#include "gtest/gtest.h"
#include "util/time_units.h"

namespace tracectl {
namespace {

struct Writer {
  const char* path;
  std::optional<int> rank;
  Extent seconds;  // Empty if it is undated.
  Extent steps;    // Empty if it has none.
  int64_t step_ms = 1000;
  std::optional<int64_t> restart_second;
  const char* host = "";
  int local_rank = 0;
};

RosteredEvidence RosterOf(const std::vector<Writer>& writers) {
  v1::Evidence evidence;
  for (const Writer& writer : writers) {
    const std::string path = writer.path;
    v1::WorkerSpan& span = *evidence.add_spans();
    v1::Worker& worker = *span.mutable_worker();
    worker.set_key(path);
    worker.set_host(writer.host);
    worker.set_name(writer.rank ? absl::StrCat("rank ", *writer.rank)
                                : path.substr(path.rfind('/') + 1));
    if (writer.rank) worker.set_rank(*writer.rank);
    span.set_path(path);
    span.set_local_rank(writer.local_rank);
    span.set_from_log(!path.ends_with(".json"));
    span.set_relative_clock(writer.seconds.empty());
    if (!writer.seconds.empty()) {
      span.mutable_extent()->set_first_ns(writer.seconds.first_ns * kSecondNs);
      span.mutable_extent()->set_last_ns(writer.seconds.last_ns * kSecondNs);
    }
    if (writer.steps.empty()) continue;
    span.set_has_steps(true);
    span.set_first_step(writer.steps.first_ns);
    if (!writer.seconds.empty()) span.set_first_step_ns(span.extent().first_ns());
    span.set_last_step(writer.steps.last_ns);
    span.set_step_ns(writer.step_ms * 1'000'000);
    if (!writer.restart_second) continue;
    v1::WorkerSpan::Restart& restart = *span.add_restarts();
    restart.set_start_ns(*writer.restart_second * kSecondNs);
    restart.set_previous_start_ns((*writer.restart_second - 60) * kSecondNs);
  }
  return CollectWithRoster({}, [&](const v1::EvidenceRequest&) { return evidence; }).value();
}

// The latest first, and those that are over in brackets.
std::string AttemptsOf(const std::vector<Writer>& writers) {
  std::vector<std::string> texts;
  const RosteredEvidence rostered = RosterOf(writers);
  for (const Attempt& attempt : rostered.attempts.at("")) {
    const std::string paths =
        absl::StrJoin(std::set(attempt.workers.begin(), attempt.workers.end()), " ");
    texts.push_back(attempt.current ? paths : absl::StrCat("(", paths, ")"));
  }
  return absl::StrJoin(texts, " | ");
}

TEST(AttemptsTest, OnlyWorkersThatRanTogetherShareOne) {
  const struct {
    const char* name;
    std::vector<Writer> writers;
    const char* attempts;
  } cases[] = {
      {"one that stops early", {{"a", {}, {0, 90}, {0, 90}}, {"b", {}, {0, 50}, {0, 50}}}, "a b"},
      {"clocks that differ", {{"a", 0, {0, 5}, {0, 5}}, {"b", 1, {20, 25}, {0, 5}}}, "a b"},
      {"a chain", {{"a", {}, {0, 90}, {0, 90}}, {"b", {}, {900, 990}, {91, 180}}}, "b | (a)"},
      {"an undated chain", {{"a", {}, {}, {0, 90}}, {"b", {}, {}, {91, 180}}}, "b | (a)"},
      {"a stale rank", {{"a", 0, {900, 990}, {0, 90}}, {"b", 1, {0, 90}, {0, 90}}}, "a | (b)"},
      {"a quick rerun", {{"a", 0, {0, 90}, {0, 90}}, {"b", 0, {95, 99}, {0, 4}}}, "b | (a)"},
      {"a file per epoch", {{"a", 0, {0, 90}, {0, 90}}, {"b", 0, {99, 190}, {91, 180}}}, "a b"},
      {"two jobs at other steps",
       {{"a", 0, {0, 90}, {0, 90}}, {"b", 0, {1, 91}, {500, 590}}, {"c", 1, {1, 91}, {500, 590}}},
       "b c | a"},
      {"a sweep, at other paces",
       {{"a", 0, {0, 90}, {0, 90}},
        {"b", 1, {0, 99}, {0, 50}, 2000},
        {"c", 0, {0, 99}, {0, 50}, 2000}},
       "b c | a"},
      {"a sweep, begun a minute apart",
       {{"a", {}, {0, 900}, {0, 900}}, {"b", {}, {60, 160}, {0, 100}}},
       "a | b"},
      {"a profile of the next day",
       {{"a.json", 0, {0, 5}, {1, 5}}, {"b.json", 0, {90000, 90005}, {101, 105}}},
       "b.json | (a.json)"},
      {"a restart that leaves a rank out",
       {{"a", 0, {0, 900}, {0, 500}, 1000, 400},
        {"b", 1, {0, 340}, {0, 340}},
        {"err", {}, {950, 950}}},
       "a err | (a b)"},
      {"errors go with the job before them",
       {{"a", 0, {0, 90}, {0, 90}}, {"err", {}, {90, 90}}, {"b", 0, {900, 990}, {0, 90}}},
       "b | (a err)"},
      {"windows of one profile",
       {{"a.json", 0, {0, 5}, {1, 5}}, {"b.json", 0, {900, 905}, {101, 105}}},
       "a.json b.json"},
      {"one step traced twice",
       {{"a.json", 0, {0, 5}, {1, 5}}, {"b.json", 0, {20, 25}, {1, 5}}},
       "b.json | (a.json)"},
      {"yesterday's trace",
       {{"a", 0, {9000, 9090}, {0, 90}}, {"b.json", 0, {0, 5}, {1, 5}}},
       "a | (b.json)"},
  };
  for (const auto& [name, writers, attempts] : cases) {
    EXPECT_EQ(AttemptsOf(writers), attempts) << name;
    EXPECT_EQ(AttemptsOf({writers.rbegin(), writers.rend()}), attempts) << name << ", reversed";
  }
}

std::string WorkersOf(const std::vector<Writer>& writers) {
  return absl::StrJoin(RosterOf(writers).evidence.spans(), ", ", [](std::string* out, auto& span) {
    absl::StrAppend(out, span.worker().name(), "@", span.worker().host());
  });
}

TEST(AttemptsTest, WritersThatOverlapAreTwoWorkers) {
  EXPECT_EQ(WorkersOf({{"/j/n0/r2.log", 2, {0, 9}, {0, 9}}, {"/j/n1/r2.log", 2, {0, 9}, {0, 9}}}),
            "rank 2 in n0/r2.log@, rank 2 in n1/r2.log@");
  EXPECT_EQ(WorkersOf({{"/j/n0/t.log", {}, {0, 9}, {0, 9}}, {"/j/n1/t.log", {}, {0, 9}, {0, 9}}}),
            "n0/t.log@, n1/t.log@");
}

TEST(AttemptsTest, AHostHoldsWithinItsAttemptOnly) {
  EXPECT_EQ(WorkersOf({{"a", 1, {0, 9}, {0, 9}},
                       {"b", 2, {0, 9}, {0, 9}},
                       {"c", 3, {0, 9}, {0, 9}, 1000, {}, "n1", 1},
                       {"d", 3, {9000, 9009}, {0, 9}}}),
            "rank 1@, rank 2@n1, rank 3@n1, rank 3@");
}

}  // namespace
}  // namespace tracectl
