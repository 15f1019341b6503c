// How often stragglers and stalls are right on simulated jobs, and how often they blame a rank that
// did nothing wrong. TRACECTL_SEEDS=FIRST,COUNT chooses other jobs.

#include <algorithm>
#include <cstdlib>
#include <iostream>
#include <set>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "gtest/gtest.h"
#include "tests/analysis/ask.h"
#include "tests/analysis/simulated_job.h"

namespace tracectl {
namespace {

using Job = SimulatedJob;
using Logging = Job::Logging;
using v1::StallReport;
using v1::StragglerReport;

struct Outcome {
  bool right = false;
  bool cried_wolf = false;
  std::string finding;
};

struct Scenario {
  const char* name;
  Outcome (*play)(Job& job);
};

// Ranks that are slow in some steps of one phase.
struct Fault {
  std::set<int> ranks;
  Job::Phase phase = Job::kDataLoad;
  std::set<int> steps;
};

Fault SlowRank(Job& job, int since_step) {
  Fault fault{{job.Between(0, job.ranks - 1)},
              job.Between(0, 1) == 0 ? Job::kDataLoad : Job::kForward};
  // A delay in a phase in which its tensor group waits looks the same on all of that group.
  if (job.tensor_ranks > 1) fault.phase = Job::kDataLoad;
  for (int step = since_step; step < job.steps; ++step) fault.steps.insert(step);
  return fault;
}

Fault SlowRank(Job& job) { return SlowRank(job, job.Between(10, job.steps - 15)); }

// The delay is from 15% to all of a step, and more in a pipeline, where a light stage has slack.
void RunWith(Job& job, const Fault& fault) {
  const double delay_s = job.step_s * (job.Uniform(0.15, 1) + (job.stages > 1 ? 0.55 : 0));
  job.delay_s = [=](int rank, int step, Job::Phase phase) {
    return phase == fault.phase && fault.ranks.contains(rank) && fault.steps.contains(step)
               ? delay_s
               : 0;
  };
  job.Run();
}

void UsePipeline(Job& job) {
  job.stages = std::min(job.ranks / job.tensor_ranks, 2 << job.Between(0, 2));
}

StragglerReport StragglersIn(SnapshotBuilder& builder) {
  return Ask(AnswerStragglers, {}, Spread(builder.Build(), 3)).reports(0);
}

StragglerReport StragglersInLogs(Job& job, const Fault& fault, Logging logging = Logging::kPhases) {
  RunWith(job, fault);
  SnapshotBuilder builder;
  job.AddLogs(logging, job.EndOfJob() + job.step_s, &builder);
  return StragglersIn(builder);
}

// Traces 4 to 8 steps. The fault is in all of them, or begins with the fourth of eight.
StragglerReport StragglersInTraces(Job& job, Fault* fault) {
  const bool begins = job.Between(0, 1) == 0;
  job.steps = 14;
  fault->steps.clear();
  for (int step = begins ? 6 : 3; step < job.steps; ++step) fault->steps.insert(step);
  RunWith(job, *fault);
  SnapshotBuilder builder;
  job.AddTraces(3, begins ? 8 : job.Between(4, 8), &builder);
  return StragglersIn(builder);
}

// Right means exactly the slow ranks, in the right phase, and since the right step. The
// first two slow steps may be missed.
Outcome ExpectBlame(const StragglerReport& report, const Fault& fault, bool check_phase = true) {
  Outcome outcome{.right = report.stragglers_size() == std::ssize(fault.ranks),
                  .finding = report.finding()};
  for (const v1::Straggler& row : report.stragglers()) {
    if (!fault.ranks.contains(row.worker().rank()) && !std::exchange(outcome.cried_wolf, true)) {
      absl::StrAppend(&outcome.finding, " Wrongly blamed: ", row.worker().name(), " in ",
                      row.phase(), " since step ", row.since_step());
    }
    outcome.right &=
        !outcome.cried_wolf && (!check_phase || row.phase() == Job::kPhaseNames[fault.phase] ||
                                (fault.phase == Job::kForward && row.phase() == "GPU compute"));
    const auto since = fault.steps.lower_bound(row.since_step() - 1);
    outcome.right &= std::distance(fault.steps.begin(), since) <= 2 &&
                     row.since_step() >= *fault.steps.begin() - 1;
  }
  if (fault.ranks.empty()) outcome.right &= report.verdict() == StragglerReport::VERDICT_NONE_FOUND;
  return outcome;
}

Outcome BlameFromLogs(Job& job, const Fault& fault) {
  return ExpectBlame(StragglersInLogs(job, fault), fault);
}

Outcome ExpectCannotTell(const StragglerReport& report, const Fault& fault) {
  return {report.verdict() == StragglerReport::VERDICT_CANNOT_TELL && report.has_slowdown() &&
              std::abs(report.slowdown().since_step() - *fault.steps.begin()) <= 2,
          !report.stragglers().empty(), report.finding()};
}

const Scenario kStragglerScenarios[] = {
    {"no slow rank", [](Job& job) { return BlameFromLogs(job, {}); }},
    {"no slow rank, unequal pipeline stages",
     [](Job& job) {
       UsePipeline(job);
       return BlameFromLogs(job, {});
     }},
    {"a rank turns slow", [](Job& job) { return BlameFromLogs(job, SlowRank(job)); }},
    {"a rank is slow from the start",
     [](Job& job) { return BlameFromLogs(job, SlowRank(job, 0)); }},
    {"a rank turns slow, unequal pipeline stages",
     [](Job& job) {
       UsePipeline(job);
       return BlameFromLogs(job, SlowRank(job));
     }},
    {"a rank is slow from the start, unequal pipeline stages",
     [](Job& job) {
       UsePipeline(job);
       return BlameFromLogs(job, SlowRank(job, 0));
     }},
    {"a slow rank comes and goes",
     [](Job& job) {
       Fault fault = SlowRank(job, job.Between(5, 12));
       const int burst = job.Between(4, 10);
       const int first = *fault.steps.begin();
       std::erase_if(fault.steps, [&](int step) { return (step - first) / burst % 2 == 1; });
       return BlameFromLogs(job, fault);
     }},
    {"a rank is slow in one step of three, at random",
     [](Job& job) {
       Fault fault = SlowRank(job, 5);
       std::erase_if(fault.steps, [&](int step) { return step > 5 && job.Between(0, 2) > 0; });
       return BlameFromLogs(job, fault);
     }},
    {"a host turns slow",
     [](Job& job) {
       job.ranks = std::max(job.ranks, 16);
       Fault fault = SlowRank(job);
       const int first = *fault.ranks.begin() / Job::kRanksPerHost * Job::kRanksPerHost;
       for (int i = 0; i < Job::kRanksPerHost; ++i) fault.ranks.insert(first + i);
       return BlameFromLogs(job, fault);
     }},
    {"one logging rank: cannot tell",
     [](Job& job) {
       const Fault fault = SlowRank(job);
       return ExpectCannotTell(StragglersInLogs(job, fault, Logging::kStepsOfOneRank), fault);
     }},
    {"a delay inside backward, where all wait: cannot tell",
     [](Job& job) {
       job.waits_in_backward = true;
       Fault fault = SlowRank(job);
       fault.phase = Job::kBackward;
       return ExpectCannotTell(StragglersInLogs(job, fault), fault);
     }},
    {"traces, no slow rank",
     [](Job& job) {
       if (job.Between(0, 1) == 0) UsePipeline(job);
       Fault none;
       const StragglerReport report = StragglersInTraces(job, &none);
       return ExpectBlame(report, none);
     }},
    {"traces, a slow rank",
     [](Job& job) {
       Fault fault = SlowRank(job);
       const StragglerReport report = StragglersInTraces(job, &fault);
       return ExpectBlame(report, fault);
     }},
    {"traces, a delay inside backward",
     [](Job& job) {
       Fault fault = SlowRank(job);
       fault.phase = Job::kBackward;
       const StragglerReport report = StragglersInTraces(job, &fault);
       return ExpectBlame(report, fault, /*check_phase=*/false);
     }},
};

StallReport StallsIn(SnapshotBuilder& builder) {
  return Ask(AnswerStalls, {}, Spread(builder.Build(), 3)).reports(0);
}

Outcome ExpectNoStall(const Job& job, double now_s, Logging logging = Logging::kPhases) {
  SnapshotBuilder builder;
  job.AddLogs(logging, now_s, &builder);
  const StallReport report = StallsIn(builder);
  return {report.stalled().empty(), !report.stalled().empty(), report.finding()};
}

// Right means a stall, with exactly these suspects.
Outcome ExpectSuspects(const StallReport& report, const std::set<int>& culprits) {
  std::set<int> suspects;
  for (const v1::StalledWorker& row : report.stalled()) {
    if (row.suspect()) suspects.insert(row.worker().rank());
  }
  return {!report.stalled().empty() && suspects == culprits,
          !std::ranges::includes(culprits, suspects), report.finding()};
}

struct Hang {
  int rank;
  double at_s;
};

Hang RunUntilHang(Job& job, Job::Phase phase) {
  const int rank = job.Between(0, job.ranks - 1);
  int step = job.Between(6, job.steps - 1);
  // Rank 0 is behind the others while it saves, though for a good reason.
  step -= step % job.checkpoint_every == 0;
  job.delay_s = [=](int r, int s, Job::Phase p) {
    return r == rank && s == step && p == phase ? 1e6 : 0;
  };
  job.Run();
  return {rank, job.StartOf(step)};
}

Job::Phase AnyPhaseButBackward(Job& job) {
  if (job.tensor_ranks == 1 && job.Between(0, 1) == 0) return Job::kForward;
  return job.Between(0, 2) == 0 ? Job::kOptimizer : Job::kDataLoad;
}

void AddInstant(const Job& job, int rank, double time_s, Event event, SourceBuilder* log) {
  event.track = log->AddTrack({.kind = EventKind::kInstant}, rank, absl::StrCat("gpu", rank / 8));
  event.start_ns = job.Stamp(rank, time_s);
  log->Add(event);
}

// The culprit either reports less work than the others, later than they do, or says nothing.
Outcome OnlyTheWatchdogSpeaks(Job& job, bool culprit_speaks) {
  job.steps = 1;
  job.Run();
  const int culprit = job.Between(0, job.ranks - 1);
  SnapshotBuilder builder;
  for (int rank = 0; rank < job.ranks; ++rank) {
    SourceBuilder& log = builder.AddSource(absl::StrCat(rank, ".log"), SourceFormat::kLog);
    log.AddTrack({}, rank, absl::StrCat("gpu", rank / 8));
    if (rank == culprit && !culprit_speaks) continue;
    const double time_s = 600 + job.Uniform(0, 1) + (rank == culprit);
    if (rank != culprit) {
      AddInstant(job, rank, time_s, {.name = "nccl_timeout", .category = "failure"}, &log);
    }
    const std::string args = absl::StrCat(R"({"group":"0","last_completed":70,"last_enqueued":)",
                                          rank == culprit ? 70 : 73, "}");
    AddInstant(job, rank, time_s, {.name = "nccl_status", .args = args}, &log);
  }
  return ExpectSuspects(StallsIn(builder), {culprit});
}

const Scenario kStallScenarios[] = {
    {"healthy, at a random moment",
     [](Job& job) {
       if (job.Between(0, 1) == 0) UsePipeline(job);
       job.Run();
       return ExpectNoStall(job, job.Uniform(0, job.EndOfJob()));
     }},
    {"compiling for up to 20 minutes",
     [](Job& job) {
       job.compile_s = job.Uniform(60, 1200);
       job.Run();
       return ExpectNoStall(job, job.Uniform(0, job.compile_s));
     }},
    {"a checkpoint or evaluation of up to 20 minutes",
     [](Job& job) {
       job.checkpoint_s = job.Uniform(60, 1200);
       job.eval_every = job.Between(0, 1) * job.checkpoint_every;
       job.Run();
       return ExpectNoStall(
           job, job.StartOf(job.checkpoint_every - 1) + job.Uniform(0, 2) * job.checkpoint_s);
     }},
    {"finished",
     [](Job& job) {
       job.Run();
       return ExpectNoStall(job, job.EndOfJob() + job.Uniform(1, 3600),
                            job.Between(0, 1) == 0 ? Logging::kPhases : Logging::kStepsOfOneRank);
     }},
    {"a slow rank",
     [](Job& job) {
       RunWith(job, SlowRank(job));
       return ExpectNoStall(job, job.Uniform(0, job.EndOfJob()));
     }},
    {"a rank hangs, live",
     [](Job& job) {
       if (job.Between(0, 1) == 0) UsePipeline(job);
       const Hang hang = RunUntilHang(job, AnyPhaseButBackward(job));
       SnapshotBuilder builder;
       job.AddLogs(Logging::kPhases, hang.at_s + 12 + 10 * job.step_s, &builder);
       return ExpectSuspects(StallsIn(builder), {hang.rank});
     }},
    {"a rank hangs, logs of the dead job",
     [](Job& job) {
       const Hang hang = RunUntilHang(job, AnyPhaseButBackward(job));
       SnapshotBuilder builder;
       for (SourceBuilder* log : job.AddLogs(Logging::kPhases, hang.at_s + 900, &builder)) {
         log->info.arrived_ns = 0;
       }
       return ExpectSuspects(StallsIn(builder), {hang.rank});
     }},
    {"a hang inside backward, where all wait: cannot tell",
     [](Job& job) {
       job.waits_in_backward = true;
       const Hang hang = RunUntilHang(job, Job::kBackward);
       SnapshotBuilder builder;
       job.AddLogs(Logging::kPhases, hang.at_s + 120, &builder);
       return ExpectSuspects(StallsIn(builder), {});
     }},
    {"a hang, one logging rank: cannot tell",
     [](Job& job) {
       const Hang hang = RunUntilHang(job, Job::kForward);
       SnapshotBuilder builder;
       job.AddLogs(Logging::kStepsOfOneRank, hang.at_s + 330, &builder);
       return ExpectSuspects(StallsIn(builder), {});
     }},
    {"out of memory inside backward",
     [](Job& job) {
       const Hang hang = RunUntilHang(job, Job::kBackward);
       SnapshotBuilder builder;
       const auto logs = job.AddLogs(Logging::kPhases, hang.at_s + 120, &builder);
       AddInstant(job, hang.rank, hang.at_s + job.step_s,
                  {.name = "out_of_memory", .category = "failure"}, logs[hang.rank]);
       return ExpectSuspects(StallsIn(builder), {hang.rank});
     }},
    {"only NCCL's watchdog, a rank is behind",
     [](Job& job) { return OnlyTheWatchdogSpeaks(job, true); }},
    {"only NCCL's watchdog, a rank is silent",
     [](Job& job) { return OnlyTheWatchdogSpeaks(job, false); }},
};

struct Seeds {
  uint64_t first = 1;
  uint64_t count = 25;
  bool chosen = false;
};

Seeds SeedsToPlay() {
  Seeds seeds;
  const char* text = std::getenv("TRACECTL_SEEDS");
  if (text == nullptr) return seeds;
  const std::pair<std::string, std::string> parts = absl::StrSplit(text, ',');
  seeds.chosen =
      absl::SimpleAtoi(parts.first, &seeds.first) && absl::SimpleAtoi(parts.second, &seeds.count);
  EXPECT_TRUE(seeds.chosen) << "write TRACECTL_SEEDS=FIRST,COUNT";
  return seeds;
}

void PlayAll(std::span<const Scenario> scenarios) {
  const Seeds seeds = SeedsToPlay();
  uint64_t all_right = 0;
  uint64_t all_wolves = 0;
  for (const Scenario& scenario : scenarios) {
    uint64_t right = 0;
    uint64_t wolves = 0;
    for (uint64_t seed = seeds.first; seed < seeds.first + seeds.count; ++seed) {
      // By default only one job of each scenario may be large, which keeps the test quick.
      Job job(seed * 100 + (&scenario - scenarios.data()), seeds.chosen || seed == 1 ? 512 : 32);
      const Outcome outcome = scenario.play(job);
      right += outcome.right;
      wolves += outcome.cried_wolf;
      if (!outcome.right)
        std::cout << "  seed " << seed << ", " << job.ranks << " ranks: " << outcome.finding
                  << "\n";
    }
    std::cout << absl::StrFormat("| %s | %d of %d | %d |\n", scenario.name, right, seeds.count,
                                 wolves);
    // The manual gives no scenario less than 89 of 100, and a few jobs may fall short by chance.
    EXPECT_GE(right, 0.8 * seeds.count) << scenario.name;
    all_right += right;
    all_wolves += wolves;
  }
  EXPECT_GE(all_right, 0.93 * seeds.count * scenarios.size());
  EXPECT_LE(all_wolves, 0.01 * seeds.count * scenarios.size());
}

TEST(AccuracyTest, Stragglers) { PlayAll(kStragglerScenarios); }

TEST(AccuracyTest, Stalls) { PlayAll(kStallScenarios); }

}  // namespace
}  // namespace tracectl
