#include "tests/analysis/simulated_job.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"

namespace tracectl {
namespace {

constexpr double kShares[] = {0.04, 0.27, 0.52, 0.07};  // By phase; collectives take the rest.
constexpr int64_t kJobStartNs = 1'700'000'000'000'000'000;
constexpr int64_t kLogTickNs = 1'000'000;

std::string HostOf(int rank) { return absl::StrCat("gpu", rank / SimulatedJob::kRanksPerHost); }

}  // namespace

SimulatedJob::SimulatedJob(uint64_t seed, int most_ranks) : random_(seed) {
  ranks = std::min(most_ranks, 8 << Between(0, 6));
  steps = Between(40, 120);
  step_s = 0.15 * std::pow(30, Uniform(0, 1));
  tensor_ranks = Between(0, 1) == 0 ? 1 : 2 << Between(0, 1);
  waits_in_backward = Between(0, 1) == 0;
  checkpoint_every = Between(15, 40);
  checkpoint_s = step_s * Uniform(1, 20);
  compile_s = step_s * Uniform(1, 50);
  noise_ = Uniform(0.005, 0.06);
  batch_noise_ = Uniform(0, 0.05);
  spikes_per_step_ = Uniform(0, 0.5);
}

int SimulatedJob::Between(int least, int most) { return least + random_() % (most - least + 1); }

double SimulatedJob::Uniform(double least, double most) {
  return least + (most - least) * std::ldexp(random_() >> 11, -53);
}

double SimulatedJob::Work(int rank, int step, Phase phase, double scale) {
  // The sum of three uniform draws is close to normal, and the same with every standard library.
  const double normal = Uniform(-1, 1) + Uniform(-1, 1) + Uniform(-1, 1);
  const bool on_gpu = phase == kForward || phase == kBackward;
  double time_s = step_s * kShares[phase] * (on_gpu ? scale * speeds_[rank] : 1) *
                  std::exp(normal * (phase == kDataLoad ? 4 : 1) * noise_);
  // Garbage collection and the like.
  if (Uniform(0, 1) < spikes_per_step_ / (4 * ranks)) time_s += step_s * Uniform(0.05, 0.6);
  if (step == 0 && phase == kForward) time_s += compile_s * Uniform(0.8, 1);
  return time_s + delay_s(rank, step, phase);
}

void SimulatedJob::Synchronise(int step, int collective, int width, std::vector<double>* clocks) {
  for (int first = 0; first < ranks; first += width) {
    const double done_s =
        *std::max_element(clocks->begin() + first, clocks->begin() + first + width) +
        0.05 * step_s * Uniform(0.9, 1.1);
    for (int rank = first; rank < first + width; ++rank) {
      marks_[rank][step].arrivals[collective] = (*clocks)[rank];
      marks_[rank][step].departures[collective] = (*clocks)[rank] = done_s;
    }
  }
}

void SimulatedJob::RunStep(int step, std::vector<double>* clocks) {
  const double scale = 1 + batch_noise_ * Uniform(-1.7, 1.7);
  const auto run = [&](Phase phase) {
    for (int rank = 0; rank < ranks; ++rank) {
      marks_[rank][step].starts[phase] = (*clocks)[rank];
      marks_[rank][step].ends[phase] = (*clocks)[rank] += Work(rank, step, phase, scale);
    }
  };
  const auto wait_in = [&](Phase phase) {
    for (int rank = 0; rank < ranks; ++rank) marks_[rank][step].ends[phase] = (*clocks)[rank];
  };
  run(kDataLoad);
  run(kForward);
  Synchronise(step, 0, tensor_ranks, clocks);
  wait_in(kForward);
  run(kBackward);
  if (!waits_in_backward) run(kOptimizer);
  Synchronise(step, 1, ranks, clocks);
  if (waits_in_backward) {
    wait_in(kBackward);
    run(kOptimizer);
  }
  for (int rank = 0; rank < ranks; ++rank) {
    Marks& marks = marks_[rank][step];
    const auto pause = [&](Phase phase, double time_s) {
      marks.starts[phase] = (*clocks)[rank];
      marks.ends[phase] = (*clocks)[rank] += time_s + delay_s(rank, step, phase);
    };
    if (eval_every > 0 && (step + 1) % eval_every == 0) pause(kEval, checkpoint_s);
    if (rank == 0 && (step + 1) % checkpoint_every == 0) pause(kCheckpoint, checkpoint_s);
    marks.end = (*clocks)[rank];
  }
}

void SimulatedJob::Run() {
  for (int stage = 0; stage < stages; ++stage) {
    const double work = stages == 1 ? 1 : Uniform(0.65, 1.35);
    for (int i = 0; i < ranks / stages; ++i) speeds_.push_back(work * Uniform(0.99, 1.01));
  }
  for (int rank = 0; rank < ranks; rank += kRanksPerHost) skews_s_.push_back(Uniform(-3, 3));
  marks_.assign(ranks, std::vector<Marks>(steps));
  std::vector<double> clocks(ranks, 0);
  for (int step = 0; step < steps; ++step) RunStep(step, &clocks);
}

double SimulatedJob::EndOfJob() const { return marks_[0].back().end; }

int64_t SimulatedJob::Stamp(int rank, double time_s) const {
  return kJobStartNs + std::llround((time_s + skews_s_[rank / kRanksPerHost]) * 1e9);
}

void SimulatedJob::AddLog(int rank, Logging logging, double now_s, SourceBuilder* log) const {
  double last_s = 0;
  const auto add = [&](uint32_t track, const char* name, int step, double start_s, double end_s) {
    const bool open = end_s > now_s;
    if (start_s < 0 || start_s > now_s || (open && logging != Logging::kPhases)) return;
    last_s = std::max(last_s, open ? start_s : end_s);
    const int64_t start_ns = Stamp(rank, start_s) / kLogTickNs * kLogTickNs;
    const int64_t end_ns = Stamp(rank, end_s) / kLogTickNs * kLogTickNs;
    const std::string line = absl::StrCat("step ", step, " ", name);
    const bool phases = logging == Logging::kPhases;
    log->Add({.track = track,
              .start_ns = start_ns,
              .dur_ns = open ? kOpenDuration : end_ns - start_ns,
              .name = name,
              .args = phases
                          ? absl::StrCat(R"({"id":")", step, R"("})")
                          : absl::StrCat(R"({"step":)", step, R"(,"total_steps":)", steps - 1, "}"),
              .lines = !phases ? line
                       : open  ? line + " start"
                               : absl::StrCat(line, " start\n", line, " end")});
  };
  for (const char* name : kPhaseNames) log->AddTrack({.name = name}, rank, HostOf(rank));
  for (int step = 0; step < steps; ++step) {
    const Marks& marks = marks_[rank][step];
    if (logging == Logging::kStepsOfOneRank) {
      add(0, "step", step, marks.starts[kDataLoad], marks.end);
      continue;
    }
    for (const Phase phase : {kDataLoad, kForward, kBackward, kOptimizer, kEval, kCheckpoint}) {
      add(phase, kPhaseNames[phase], step, marks.starts[phase], marks.ends[phase]);
    }
  }
  log->info.state = now_s - last_s < 600 ? SourceState::kLive : SourceState::kComplete;
  log->info.arrived_ns = log->info.modified_ns =
      absl::GetCurrentTimeNanos() - std::llround((now_s - last_s) * 1e9);
}

std::vector<SourceBuilder*> SimulatedJob::AddLogs(Logging logging, double now_s,
                                                  SnapshotBuilder* builder) const {
  std::vector<SourceBuilder*> logs;
  for (int rank = logging == Logging::kPhases ? 0 : ranks - 1; rank < ranks; ++rank) {
    logs.push_back(&builder->AddSource(absl::StrCat("rank", rank, ".log"), SourceFormat::kLog));
    AddLog(rank, logging, now_s, logs.back());
  }
  return logs;
}

void SimulatedJob::AddTraces(int first_step, int count, SnapshotBuilder* builder) const {
  for (int rank = 0; rank < ranks; ++rank) {
    SourceBuilder& trace = builder->AddSource(absl::StrCat("rank", rank, ".json"));
    const uint32_t cpu = trace.AddTrack({}, rank, HostOf(rank));
    const uint32_t gpu = trace.AddTrack({.device = Device::kGpu}, rank, HostOf(rank));
    const auto add = [&](uint32_t track, const std::string& name, double start_s, double end_s,
                         const std::string& args = "") {
      trace.Add({.track = track,
                 .start_ns = Stamp(rank, start_s),
                 .dur_ns = Stamp(rank, end_s) - Stamp(rank, start_s),
                 .name = name,
                 .category = track == cpu ? "user_annotation" : "kernel",
                 .args = args});
    };
    for (int step = first_step; step < first_step + count; ++step) {
      const Marks& marks = marks_[rank][step];
      add(cpu, absl::StrCat("ProfilerStep#", step), marks.starts[kDataLoad], marks.end);
      for (const Phase phase : {kDataLoad, kForward, kBackward, kOptimizer, kEval, kCheckpoint}) {
        if (marks.starts[phase] < 0) continue;
        add(cpu, kPhaseNames[phase], marks.starts[phase], marks.ends[phase]);
      }
      add(gpu, "gemm", marks.starts[kForward], marks.arrivals[0]);
      add(gpu, "ncclDevKernel_AllGather", marks.arrivals[0], marks.departures[0],
          absl::StrCat(R"({"Process Group Name":"tp)", rank / tensor_ranks, R"("})"));
      add(gpu, "gemm", marks.departures[0], marks.arrivals[1]);
      add(gpu, "ncclDevKernel_AllReduce", marks.arrivals[1], marks.departures[1],
          R"({"Process Group Name":"0"})");
    }
  }
}

}  // namespace tracectl
