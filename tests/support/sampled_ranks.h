#pragma once

#include <cstdint>
#include <map>
#include <random>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/strings/string_view.h"

namespace tracectl {

// Plays a data-parallel job, and writes what the probe would: docs/sample-format.md. Each host has
// eight ranks, and 10 GB of memory to spare.
class SampledRanks {
 public:
  // Each is one stack.
  enum Place : uint8_t {
    kRead,
    kDecode,
    kForward,
    kBackward,
    kBarrier,
    kInit,
    kSave,
    kScore,
    kLock
  };

  struct Training {
    int64_t step_ms = 200;
    double jitter = 0.1;               // Of each rank's work, as a share of it.
    int64_t gpu_ms = 0;                // No step is shorter, however soon the ranks wait for it.
    std::map<int, int64_t> delays_ms;  // By rank, in kDecode.
    bool counts_steps = true;
  };

  struct Rank {
    std::string text;
    char state = 'S';
    bool heard = true;
    int64_t leaked_bytes_per_s = 0;
    int64_t read_bytes_per_s = 0;
  };

  static constexpr int64_t kDefaultOriginMs = 1'750'000'000'000;

  explicit SampledRanks(int count, uint32_t seed = 1, int64_t origin_ms = kDefaultOriginMs);

  // Whole steps, for at least so long.
  void Train(double seconds, const Training& training);
  // `odd` stays at one place, and all other ranks at another.
  void Stand(double seconds, int odd, Place odd_place, Place others_place);
  // `worker` goes back and forth in code that has no telling name, while the others wait.
  void WorkAlone(double seconds, int worker);
  // Adds a record at the present time, such as ("end", "exit\t").
  void Record(int rank, absl::string_view kind, absl::string_view fields);
  // Every rank that is still heard ends.
  void End(absl::string_view how, absl::string_view exception = "");

  std::vector<Rank>& ranks() { return ranks_; }
  int64_t now_ms() const { return origin_ms_ + now_ms_; }

 private:
  struct Sampler {
    int place = -1;
    int64_t next_sample_ms = 0;
    int64_t next_usage_ms = 0;
    int64_t resident_bytes = 500'000'000;
    int64_t read_bytes = 0;
  };

  // `place_of` is given a rank, and the time since the call began.
  void Pass(int64_t length_ms, absl::FunctionRef<Place(int, int64_t)> place_of);
  void Sample(int rank, Place place);

  const int64_t origin_ms_;
  std::mt19937 random_;
  std::vector<Rank> ranks_;
  std::vector<Sampler> samplers_;
  int64_t now_ms_ = 0;
  int64_t steps_ = 0;
};

}  // namespace tracectl
