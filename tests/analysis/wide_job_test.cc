#include <functional>
#include <memory>
#include <random>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "daemon/analysis/measures/wide_jobs.h"
#include "gtest/gtest.h"
#include "tests/analysis/ask.h"
#include "tests/support/snapshot_builder.h"

namespace tracectl {
namespace {

constexpr int kWideRanks = kMostWorkersReadWhole + 2;
constexpr int64_t kWideMs = 1'000'000;

// One labelled log, whose segments end in the middle of a step.
struct WideJob {
  std::shared_ptr<const Snapshot> Build() const {
    SnapshotBuilder builder;
    SourceBuilder& log = builder.AddSource("slurm-1.out", SourceFormat::kLog);
    for (int rank = 0; rank < kWideRanks; ++rank) {
      log.AddTrack({.name = "load"}, rank);
      log.AddTrack({.name = "backward"}, rank);
    }
    int64_t now_ms = 0;
    for (int step = 0; step < steps; ++step) {
      const std::string args = absl::StrCat(R"({"id":)", step % steps_per_epoch, "}");
      const int64_t cold_ms = step < cold_steps ? 30 : 0;
      const int64_t late_ms = step >= first_slow && step < end_of_slow ? 50 : 0;
      for (const uint32_t phase : {0, 1}) {
        for (int rank = 0; rank < kWideRanks; ++rank) {
          if (rank == culprit && step >= stops_at) continue;
          const int64_t load_ms = 10 + cold_ms + (rank == culprit ? late_ms : 0);
          log.Add({.track = 2 * rank + phase,
                   .start_ns = (now_ms + phase * load_ms) * kWideMs,
                   .dur_ns = (phase == 0 ? load_ms : 100 + cold_ms + late_ms - load_ms) * kWideMs,
                   .name = phase == 0 ? "data_load" : "backward",
                   .args = args});
        }
        if (phase == 0 && step % 10 == 0) log.SealSegment();
      }
      now_ms += 100 + cold_ms + late_ms + (step == pauses_at ? 60'000 : 0);
    }
    return builder.Build();
  }

  int steps = 150;
  int culprit = 77;
  int first_slow = 0;
  int end_of_slow = 0;
  int stops_at = 1000;
  int pauses_at = -1;
  int steps_per_epoch = 1000;
  int cold_steps = 0;  // In these first ones, all ranks load slowly.
};

// As if it were part of a job of 8,192 ranks.
template <typename Request, typename Response>
Response AskWide(absl::StatusOr<Response> (*answer)(const Request&, EvidenceSource),
                 const WideJob& job, const std::type_identity_t<Request>& request = {}) {
  const std::shared_ptr<const Snapshot> snapshot = job.Build();
  const auto collect = [&](v1::EvidenceRequest wanted) {
    if (wanted.filter().ranks().empty()) wanted.set_cluster_ranks(8192);
    return CollectEvidence(*snapshot, wanted, {});
  };
  return answer(request, collect).value();
}

TEST(WideJobTest, ComparesOnlyTheLatestStepsOfAHealthyJob) {
  const v1::StragglerReport report = AskWide(AnswerStragglers, {}).reports(0);
  EXPECT_EQ(report.verdict(), v1::StragglerReport::VERDICT_NONE_FOUND);
  EXPECT_EQ(report.compared().workers(), kWideRanks);
  EXPECT_EQ(report.compared().first_step(), 150 - kLeastRecentSteps);
  EXPECT_EQ(report.compared().last_step(), 149);
}

TEST(WideJobTest, FindsAStragglerAndItsOnsetWheneverItWasSlow) {
  for (const auto& [first, end] : {std::pair(135, 150), {40, 150}, {40, 80}}) {
    SCOPED_TRACE(absl::StrCat("slow from ", first, " to ", end));
    const v1::StragglerReport report =
        AskWide(AnswerStragglers, {.first_slow = first, .end_of_slow = end}).reports(0);
    ASSERT_EQ(report.stragglers_size(), 1);
    EXPECT_EQ(report.stragglers(0).worker().rank(), 77);
    EXPECT_EQ(report.stragglers(0).phase(), "data_load");
    EXPECT_EQ(report.stragglers(0).since_step(), first);
    EXPECT_EQ(report.stragglers(0).last_step(), end - 1);
    EXPECT_EQ(report.slowdown().since_step(), first);
  }
}

TEST(WideJobTest, ComparesTheWitnessesInTheSameEpochAsTheRest) {
  const v1::StragglerReport healthy =
      AskWide(AnswerStragglers, {.steps_per_epoch = 50, .cold_steps = 50}).reports(0);
  EXPECT_EQ(healthy.verdict(), v1::StragglerReport::VERDICT_NONE_FOUND) << healthy.finding();

  const v1::StragglerReport slow =
      AskWide(AnswerStragglers,
              {.culprit = 1, .first_slow = 135, .end_of_slow = 150, .steps_per_epoch = 50})
          .reports(0);
  ASSERT_EQ(slow.stragglers_size(), 1) << slow.finding();
  EXPECT_EQ(slow.stragglers(0).worker().rank(), 1);
  EXPECT_EQ(slow.stragglers(0).since_step(), 35);
}

TEST(WideJobTest, FindsAStragglerOfAnEarlierEpoch) {
  const v1::StragglerReport report =
      AskWide(AnswerStragglers, {.first_slow = 60, .end_of_slow = 100, .steps_per_epoch = 110})
          .reports(0);
  ASSERT_EQ(report.stragglers_size(), 1) << report.finding();
  EXPECT_EQ(report.stragglers(0).worker().rank(), 77);
}

TEST(WideJobTest, ReadsAllOfTheOneRankThatPrintsItsSteps) {
  SnapshotBuilder builder;
  SourceBuilder& log = builder.AddSource("slurm-1.out", SourceFormat::kLog);
  for (int rank = 0; rank < kWideRanks; ++rank) {
    log.Add({.track = log.AddTrack({.kind = EventKind::kInstant}, rank), .name = "started"});
  }
  const uint32_t track = log.AddTrack({}, kWideRanks - 1);
  for (int step = 0; step < 100; ++step) {
    log.Add({.track = track, .start_ns = step * kWideMs, .dur_ns = kWideMs, .name = "step"});
  }
  v1::EvidenceRequest request;
  request.set_phases(true);
  request.set_cluster_ranks(8192);
  EXPECT_EQ(CollectEvidence(*builder.Build(), request, {}).value().steps(0).total_steps(), 100);
}

TEST(WideJobTest, FindsARankThatStoppedBeforeTheLatestSteps) {
  v1::StallsRequest request;
  request.set_patience_ns(1000 * kWideMs);
  const v1::StallReport report = AskWide(AnswerStalls, {.stops_at = 20}, request).reports(0);
  ASSERT_EQ(report.state(), v1::StallReport::STATE_STALLED);
  EXPECT_EQ(report.stalled(0).worker().rank(), 77);
  EXPECT_EQ(report.stalled(0).step(), 19);
}

TEST(WideJobTest, AllowsForAPauseFromBeforeTheLatestSteps) {
  EXPECT_GE(AskWide(AnswerStalls, {.pauses_at = 20}).reports(0).allowed_silence_ns(),
            120'000 * kWideMs);
}

// Step numbers that count up by a stride, and now and then repeat, skip or start again.
TEST(LongJobTest, NumbersEachStepAsItsLineDoes) {
  for (uint32_t seed = 0; seed < 20; ++seed) {
    std::mt19937 random(seed);
    SnapshotBuilder builder;
    SourceBuilder& log = builder.AddSource("train.log", SourceFormat::kLog);
    const uint32_t track = log.AddTrack({});
    const int64_t stride = seed % 2 == 0 ? 1 : 10;
    std::vector<int64_t> numbers;
    for (int64_t number = 0; numbers.size() < 300; number += stride) {
      if (random() % 100 == 0) number = number / 3 - 1000 + static_cast<int64_t>(random() % 5000);
      const std::string covered = seed % 4 < 2 ? absl::StrCat(R"(,"steps":)", stride) : "";
      log.Add({.track = track,
               .start_ns = std::ssize(numbers) * kWideMs,
               .dur_ns = kWideMs,
               .name = "step",
               .args = absl::StrCat(R"({"step":)", number, covered, "}"),
               .role = Role::kStep});
      numbers.push_back(number);
    }
    v1::EvidenceRequest request;
    request.set_steps(true);
    const v1::WorkerSteps steps = CollectEvidence(*builder.Build(), request, {}).value().steps(0);
    EXPECT_EQ(std::vector<int64_t>(steps.numbers().begin(), steps.numbers().end()), numbers)
        << "seed " << seed;
  }
}

TEST(LongJobTest, ALimitGivesTheFirstRowsAndTheSameTotals) {
  using v1::StatsRequest;
  const std::shared_ptr<const Snapshot> snapshot =
      WideJob{.steps = 20, .first_slow = 8, .end_of_slow = 11}.Build();
  for (const auto order :
       {StatsRequest::ORDER_UNSPECIFIED, StatsRequest::ORDER_MAX, StatsRequest::ORDER_P50}) {
    for (const auto key : {StatsRequest::KEY_STEP, StatsRequest::KEY_NAME}) {
      StatsRequest request;
      request.add_keys(StatsRequest::KEY_STEP);
      request.add_keys(key);
      request.set_order(order);
      v1::StatsResponse expected = Ask(AnswerStats, request, {snapshot});
      expected.mutable_rows()->DeleteSubrange(5, expected.rows_size() - 5);
      request.set_limit(5);
      v1::StatsResponse limited = Ask(AnswerStats, request, {snapshot});
      // Of several slices that are equally long, any may be named.
      for (v1::StatsResponse* answer : {&expected, &limited}) {
        answer->mutable_all()->clear_longest();
        for (v1::StatsRow& row : *answer->mutable_rows()) row.clear_longest();
      }
      EXPECT_EQ(limited.DebugString(), expected.DebugString());
    }
  }
}

}  // namespace
}  // namespace tracectl
