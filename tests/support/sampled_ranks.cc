#include "tests/support/sampled_ranks.h"

#include <algorithm>

#include "absl/strings/str_cat.h"

namespace tracectl {
namespace {

constexpr char kSampledFrames[] =
    "frame\t0\t/job/train.py\t90\t<module>\tmain()\n"
    "frame\t1\t/job/train.py\t61\tmain\t\n"
    "frame\t2\t/env/site-packages/torch/utils/data/dataloader.py\t700\t__next__\t\n"
    "frame\t3\t/job/data.py\t88\t__getitem__\t.read()\n"
    "frame\t4\t/job/data.py\t92\t__getitem__\tdecode()\n"
    "frame\t5\t/job/数据.py\t12\t解码\t\n"
    "frame\t6\t/job/train.py\t63\tmain\tmodel()\n"
    "frame\t7\t/env/site-packages/torch/nn/modules/module.py\t1700\t_call_impl\t\n"
    "frame\t8\t/job/model.py\t30\tforward\t\n"
    "frame\t9\t/job/train.py\t64\tmain\t.backward()\n"
    "frame\t10\t/env/site-packages/torch/autograd/__init__.py\t350\tbackward\t\n"
    "frame\t11\t/env/site-packages/torch/autograd/graph.py\t820\t_engine_run_backward\t\n"
    "frame\t12\t/job/train.py\t70\tmain\t.barrier()\n"
    "frame\t13\t/env/site-packages/torch/distributed/distributed_c10d.py\t4800\tbarrier\t\n"
    "frame\t14\t/job/train.py\t50\tmain\t.init_process_group()\n"
    "frame\t15\t/env/site-packages/torch/distributed/"
    "distributed_c10d.py\t1700\tinit_process_group\t\n"
    "frame\t16\t/job/train.py\t68\tmain\t.save()\n"
    "frame\t17\t/env/site-packages/torch/serialization.py\t960\tsave\t\n"
    "frame\t18\t/job/train.py\t67\tmain\tscore()\n"
    "frame\t19\t/job/train.py\t20\tscore\t\n"
    "frame\t20\t/job/train.py\t66\tmain\t.acquire()\n";

// By place, below the module's frame.
constexpr const char* kSampledStacks[] = {"1\t2\t3",   "1\t2\t4\t5", "6\t7\t8\t7\t8\t7\t8",
                                          "9\t10\t11", "12\t13",     "14\t15",
                                          "16\t17",    "18\t19",     "20"};

}  // namespace

SampledRanks::SampledRanks(int count, uint32_t seed, int64_t origin_ms)
    : origin_ms_(origin_ms), random_(seed), ranks_(count), samplers_(count) {
  for (int rank = 0; rank < count; ++rank) {
    ranks_[rank].text = absl::StrCat("tracectl-samples\t1\t", origin_ms, "\nprocess\tgpu", rank / 8,
                                     "\t", 1000 + rank, "\t", rank, "\t", count, "\t", rank % 8,
                                     "\ttrain.py\n", kSampledFrames, "available\t0\t10000000000\n");
  }
}

void SampledRanks::Train(double seconds, const Training& training) {
  constexpr int64_t kReduceMs = 5;
  std::uniform_real_distribution<double> noise(1 - training.jitter, 1 + training.jitter);
  std::vector<int64_t> decoded_ms(ranks_.size());
  std::vector<int64_t> computed_ms(ranks_.size());
  for (const auto& [rank, delay_ms] : training.delays_ms) decoded_ms[rank] = delay_ms;
  for (const double end_ms = now_ms_ + seconds * 1000; now_ms_ < end_ms;) {
    for (size_t rank = 0; rank < ranks_.size(); ++rank) {
      computed_ms[rank] = decoded_ms[rank] + training.step_ms * noise(random_);
    }
    Pass(std::max(training.gpu_ms, std::ranges::max(computed_ms) + kReduceMs),
         [&](int rank, int64_t time_ms) {
           if (time_ms < decoded_ms[rank]) return kDecode;
           if (time_ms < decoded_ms[rank] + training.step_ms / 10) return kRead;
           return time_ms < computed_ms[rank] ? kForward : kBackward;
         });
    ++steps_;
    for (int rank = 0; training.counts_steps && rank < std::ssize(ranks_); ++rank) {
      Record(rank, "step", absl::StrCat(steps_));
    }
  }
}

void SampledRanks::Stand(double seconds, int odd, Place odd_place, Place others_place) {
  Pass(seconds * 1000,
       [&](int rank, int64_t /*time_ms*/) { return rank == odd ? odd_place : others_place; });
}

void SampledRanks::WorkAlone(double seconds, int worker) {
  Pass(seconds * 1000, [&](int rank, int64_t time_ms) {
    return rank != worker ? kBarrier : time_ms % 500 < 250 ? kScore : kForward;
  });
}

void SampledRanks::Record(int rank, absl::string_view kind, absl::string_view fields) {
  if (!ranks_[rank].heard) return;
  absl::StrAppend(&ranks_[rank].text, kind, "\t", now_ms_, fields.empty() ? "" : "\t", fields,
                  "\n");
  if (kind == "end") ranks_[rank].heard = false;
}

void SampledRanks::End(absl::string_view how, absl::string_view exception) {
  for (int rank = 0; rank < std::ssize(ranks_); ++rank) {
    Record(rank, "end", absl::StrCat(how, "\t", exception));
  }
}

void SampledRanks::Pass(int64_t length_ms, absl::FunctionRef<Place(int, int64_t)> place_of) {
  std::uniform_int_distribution<int64_t> interval_ms(50, 110);
  for (int rank = 0; rank < std::ssize(ranks_); ++rank) {
    int64_t& next_ms = samplers_[rank].next_sample_ms;
    for (; ranks_[rank].heard && next_ms < now_ms_ + length_ms; next_ms += interval_ms(random_)) {
      Sample(rank, place_of(rank, next_ms - now_ms_));
    }
  }
  now_ms_ += length_ms;
}

void SampledRanks::Sample(int rank, Place place) {
  Rank& own = ranks_[rank];
  Sampler& sampler = samplers_[rank];
  const int64_t time_ms = sampler.next_sample_ms;
  if (sampler.place != place) {
    absl::StrAppend(&own.text, "stack\t", time_ms, "\t0\t0\t", kSampledStacks[place], "\n");
  }
  sampler.place = place;
  if (time_ms < sampler.next_usage_ms) return;
  sampler.next_usage_ms += 1000;
  sampler.resident_bytes += own.leaked_bytes_per_s;
  sampler.read_bytes += own.read_bytes_per_s;
  absl::StrAppend(&own.text, "usage\t", time_ms, "\t", std::string(1, own.state), "\t", time_ms,
                  "\t", sampler.resident_bytes, "\t", sampler.read_bytes, "\t0\n");
}

}  // namespace tracectl
