#include <algorithm>
#include <iterator>
#include <map>
#include <random>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "daemon/query/events/event_details.h"
#include "daemon/query/keys.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/analysis/ask.h"
#include "tests/support/snapshot_builder.h"

namespace tracectl {
namespace {

// Writes the trace of a random training loop. As it goes it notes, for each kernel, the slices
// that it counts towards.
class TrainingLoop {
 public:
  struct Slice {
    std::string name;
    Role role = Role::kNone;
    int64_t start_ns = 0;
    int64_t gpu_ns = 0;
    EventKey key;
  };
  struct Kernel {
    EventKey key;
    std::vector<std::string> stack;
    std::vector<std::string> forward_stack;
    int64_t dur_ns = 0;
  };

  TrainingLoop(int seed, SourceBuilder& trace) : random_(seed), trace_(trace) {
    // On some, the backward pass runs on the thread that asks for it.
    autograd_ = seed % 4 == 0 ? main_ : trace_.AddTrack({.tid = "autograd"});
    for (int step = 0; step < 3; ++step) {
      Call(main_, "step", Role::kStep, [&] { TakeStep(); });
    }
  }

  int64_t end_ns() const { return now_ns_; }
  const std::vector<Slice>& slices() const { return slices_; }
  const std::vector<Kernel>& kernels() const { return kernels_; }

  // By name, of the slices that start in `range`.
  std::map<std::string, int64_t> GpuTimes(TimeRange range) const {
    std::map<std::string, int64_t> times;
    for (const Slice& slice : slices_) {
      if (range.Contains(slice.start_ns)) times[slice.name] += slice.gpu_ns;
    }
    return times;
  }

 private:
  struct Operator {
    EventKey key;
    std::vector<size_t> modules;
    std::vector<std::string> stack;
  };

  template <typename Body>
  EventKey Call(uint32_t track, const std::string& name, Role role, const Body& body) {
    const int64_t start_ns = ++now_ns_;
    open_.push_back(slices_.size());
    slices_.push_back({name, role, start_ns});
    body();
    Slice& slice = slices_[open_.back()];
    open_.pop_back();
    slice.key = trace_.Add({.track = track,
                            .start_ns = start_ns,
                            .dur_ns = ++now_ns_ - start_ns,
                            .name = name,
                            .role = role});
    return slice.key;
  }

  std::vector<std::string> StackAnd(const std::string& name) const {
    std::vector<std::string> stack;
    stack.reserve(open_.size() + 1);
    for (const size_t slice : open_) stack.push_back(slices_[slice].name);
    stack.push_back(name);
    return stack;
  }

  void LaunchKernel(uint32_t track, const Operator& forward) {
    std::vector<size_t> also = forward.modules;
    const int64_t work_ns = 1 + random_() % 1000;
    const EventKey launch = Call(track, "launch", Role::kNone, [&] {
      also.insert(also.end(), open_.begin(), open_.end());
      for (const size_t slice : std::set(also.begin(), also.end()))
        slices_[slice].gpu_ns += work_ns;
    });
    const EventKey kernel = trace_.Add({.track = gpu_,
                                        .start_ns = gpu_free_ns_,
                                        .dur_ns = work_ns,
                                        .name = "kernel",
                                        .role = Role::kCompute});
    trace_.AddFlow(launch, kernel);
    kernels_.push_back({kernel, StackAnd("launch"), forward.stack, work_ns});
    gpu_free_ns_ += work_ns;
  }

  // It only happens to run during the main thread's slices, so of those it counts for the step.
  void Prefetch() {
    const std::vector<size_t> open = std::exchange(open_, {open_.front()});
    Call(loader_, "prefetch", Role::kNone, [&] { LaunchKernel(loader_, {}); });
    open_ = open;
  }

  void Forward(int depth) {
    for (int i = random_() % 3; i >= 0; --i) {
      if (random_() % 4 == 0) Prefetch();
      if (depth > 0 && random_() % 3 > 0) {
        Call(main_, absl::StrCat("module", random_() % 3), Role::kModule, [&] {
          Forward(depth - 1);
          // As a model does that returns a gradient.
          if (random_() % 8 == 0) Backward();
        });
        continue;
      }
      Operator& forward = tape_.emplace_back();
      std::ranges::copy_if(open_, std::back_inserter(forward.modules),
                           [&](size_t slice) { return slices_[slice].role == Role::kModule; });
      forward.stack = StackAnd("mm");
      forward.key = Call(main_, "mm", Role::kNone, [&] { LaunchKernel(main_, {}); });
    }
  }

  void Backward() {
    for (; !tape_.empty(); tape_.pop_back()) {
      const Operator& forward = tape_.back();
      Call(autograd_, "evaluate", Role::kBackward, [&] {
        const auto launch = [&] { LaunchKernel(autograd_, forward); };
        trace_.AddFlow(forward.key, Call(autograd_, "MmBackward", Role::kNone, launch));
        if (random_() % 2 == 0) launch();
      });
    }
  }

  void TakeStep() {
    Call(main_, "forward", Role::kPhase, [&] { Forward(3); });
    Call(main_, "backward", Role::kWait, [&] { Backward(); });
    Call(main_, "optimizer", Role::kPhase, [&] { LaunchKernel(main_, {}); });
  }

  std::mt19937 random_;
  SourceBuilder& trace_;
  const uint32_t loader_ = trace_.AddTrack({.tid = "loader"});
  const uint32_t main_ = trace_.AddTrack({.tid = "main"});
  const uint32_t gpu_ = trace_.AddTrack({.device = Device::kGpu});
  uint32_t autograd_ = 0;
  int64_t now_ns_ = 0;
  int64_t gpu_free_ns_ = 0;
  std::vector<Slice> slices_;
  std::vector<Kernel> kernels_;
  std::vector<size_t> open_;
  std::vector<Operator> tape_;
};

TEST(GpuTimeTest, CountsTheWorkDoneForEachSliceOnce) {
  for (int seed = 0; seed < 40; ++seed) {
    SnapshotBuilder builder;
    const TrainingLoop first(seed, builder.AddSource("0.json"));
    const TrainingLoop second(seed + 101, builder.AddSource("1.json"));
    const TimeRange range =
        seed % 3 == 0 ? TimeRange{} : TimeRange{first.end_ns() / 7, first.end_ns() / 2};
    std::map<std::string, int64_t> expected = first.GpuTimes(range);
    for (const auto& [name, gpu_ns] : second.GpuTimes(range)) expected[name] += gpu_ns;

    v1::StatsRequest request;
    request.mutable_filter()->set_device(v1::DEVICE_CPU);
    SetRange(range, request.mutable_filter());
    if (seed % 5 == 0) {
      request.mutable_filter()->add_names("module*");
      std::erase_if(expected, [](const auto& row) { return !row.first.starts_with("module"); });
    }
    const v1::StatsResponse stats = Ask(AnswerStats, request, Spread(builder.Build(), 2));
    std::map<std::string, int64_t> times;
    for (const v1::StatsRow& row : stats.rows()) times[row.label().name()] = row.gpu_ns();
    EXPECT_EQ(times, expected) << "seed " << seed;
  }
}

TEST(GpuTimeTest, AKernelShowsItsStacksAndASliceItsKernels) {
  for (int seed = 0; seed < 6; ++seed) {
    SCOPED_TRACE(absl::StrCat("seed ", seed));
    SnapshotBuilder builder;
    const TrainingLoop loop(seed, builder.AddSource("trace.json"));
    const auto snapshot = builder.Build();
    const auto show = [&](const EventKey& key) {
      v1::GetEventRequest request;
      FormatEventId({1, 0, key}, request.mutable_id());
      return GetEvent(snapshot, request, {}).value();
    };
    for (const TrainingLoop::Kernel& kernel : loop.kernels()) {
      const v1::GetEventResponse shown = show(kernel.key);
      EXPECT_THAT(shown.stack(), testing::ElementsAreArray(kernel.stack));
      EXPECT_THAT(shown.forward_stack(), testing::ElementsAreArray(kernel.forward_stack));
    }
    for (const TrainingLoop::Slice& slice : loop.slices()) {
      if (slice.role == Role::kModule) continue;
      const v1::GetEventResponse shown = show(slice.key);
      int64_t gpu_ns = 0;
      for (const v1::Event& kernel : shown.kernels()) gpu_ns += kernel.dur_ns();
      EXPECT_EQ(gpu_ns, slice.gpu_ns) << slice.name;
    }
  }
}

using TimeByStack = std::map<std::vector<std::string>, int64_t>;

TimeByStack SelfTimes(const v1::CallTree& tree) {
  TimeByStack times;
  std::vector<std::string> stack;
  for (const v1::CallTree::Node& node : tree.nodes()) {
    stack.resize(node.depth());
    stack.push_back(tree.names(node.name()));
    if (node.self_ns() > 0) times[stack] += node.self_ns();
  }
  return times;
}

TEST(GpuTimeTest, TheFlameHasEachKernelUnderItsStack) {
  for (int seed = 0; seed < 8; ++seed) {
    v1::FlameRequest request;
    request.mutable_filter()->set_device(v1::DEVICE_GPU);
    request.set_bottom_up(seed % 2 == 1);
    SnapshotBuilder builder;
    TimeByStack expected;
    for (int rank = 0; rank < 3; ++rank) {
      const TrainingLoop loop(3 * seed + rank, builder.AddSource(absl::StrCat(rank, ".json")));
      for (TrainingLoop::Kernel kernel : loop.kernels()) {
        kernel.stack.push_back("kernel");
        if (request.bottom_up()) std::ranges::reverse(kernel.stack);
        expected[kernel.stack] += kernel.dur_ns;
      }
    }
    const v1::FlameResponse flame = Ask(AnswerFlame, request, Spread(builder.Build(), 2));
    EXPECT_EQ(SelfTimes(flame.tree()), expected) << "seed " << seed;
  }
}

}  // namespace
}  // namespace tracectl
