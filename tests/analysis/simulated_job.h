#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <random>
#include <string>
#include <vector>

#include "daemon/store/snapshot.h"
#include "tests/support/snapshot_builder.h"

namespace tracectl {

// A synchronous training job: each rank loads data, runs forward and backward, waits for all others
// to reduce the gradients, and runs the optimizer. All times are in seconds.
class SimulatedJob {
 public:
  enum Phase { kDataLoad, kForward, kBackward, kOptimizer, kCheckpoint, kEval };
  static constexpr const char* kPhaseNames[] = {"data_load", "forward",    "backward",
                                                "optimizer", "checkpoint", "eval"};
  static constexpr int kRanksPerHost = 8;

  // Draws the job's size, pace, noise, clock skew and way of waiting from `seed`.
  explicit SimulatedJob(uint64_t seed, int most_ranks = 512);

  int Between(int least, int most);
  double Uniform(double least, double most);

  // These may be changed before Run().
  int ranks;
  int steps;
  double step_s;
  int stages = 1;          // Each stage is a block of ranks with its own amount of work.
  int tensor_ranks;        // This many adjacent ranks also wait for each other in forward.
  bool waits_in_backward;  // Else the CPU runs ahead, and waits after the optimizer.
  int checkpoint_every;    // Rank 0 alone saves.
  double checkpoint_s;
  int eval_every = 0;
  double compile_s;
  // The time that is added to a phase.
  std::function<double(int rank, int step, Phase phase)> delay_s = [](int, int, Phase) {
    return 0;
  };

  void Run();

  double StartOf(int step) const { return marks_[0][step].starts[kDataLoad]; }
  double EndOfJob() const;

  enum class Logging { kPhases, kStepsOfOneRank };
  // Adds the logs as a daemon that has followed them sees them at `now_s`.
  std::vector<SourceBuilder*> AddLogs(Logging logging, double now_s,
                                      SnapshotBuilder* builder) const;
  // Adds each rank's profiler trace of some steps.
  void AddTraces(int first_step, int count, SnapshotBuilder* builder) const;

  // A time as a rank's clock shows it.
  int64_t Stamp(int rank, double time_s) const;

 private:
  struct Marks {
    std::array<double, 6> starts = {-1, -1, -1, -1, -1, -1};  // By Phase; -1 if it did not occur.
    std::array<double, 6> ends = {};
    // In the collectives of its tensor group and of the whole job.
    std::array<double, 2> arrivals = {};
    std::array<double, 2> departures = {};
    double end = 0;
  };

  double Work(int rank, int step, Phase phase, double scale);
  void RunStep(int step, std::vector<double>* clocks);
  void Synchronise(int step, int collective, int width, std::vector<double>* clocks);
  void AddLog(int rank, Logging logging, double now_s, SourceBuilder* log) const;

  std::mt19937_64 random_;
  double noise_;
  double batch_noise_;
  double spikes_per_step_;  // Over all ranks.
  std::vector<double> speeds_;
  std::vector<double> skews_s_;  // By host.
  std::vector<std::vector<Marks>> marks_;
};

}  // namespace tracectl
