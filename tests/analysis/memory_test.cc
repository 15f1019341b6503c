#include <map>
#include <random>
#include <string>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/analysis/ask.h"
#include "tests/support/snapshot_builder.h"

namespace tracectl {
namespace {

constexpr int64_t kWeightBytes = 1000;

// Records allocations on GPU 0 as PyTorch's profiler and the importer do.
class TracedAllocator {
 public:
  void Slice(int64_t start_ns, int64_t dur_ns, absl::string_view name, absl::string_view category) {
    trace_.Add({.track = thread_,
                .start_ns = start_ns,
                .dur_ns = dur_ns,
                .name = name,
                .category = category});
  }

  // Returns all that is allocated after it.
  int64_t Change(int64_t time_ns, int address, int64_t bytes) {
    total_bytes_ += bytes;
    const std::string args = absl::StrFormat(
        R"({"Device Type": 1, "Device Id": 0, "Addr": %d, "Bytes": %d, "Total Allocated": %d})",
        address, bytes, total_bytes_);
    trace_.Add({.track = instants_, .start_ns = time_ns, .name = "[memory]", .args = args});
    trace_.Add({.track = counter_,
                .start_ns = time_ns,
                .value = static_cast<double>(total_bytes_),
                .name = "GPU 0 allocated",
                .category = "memory"});
    return total_bytes_;
  }

  v1::MemoryResponse Memory() {
    v1::MemoryRequest request;
    request.set_holders(10);
    return Ask(AnswerMemory, request, {builder_.Build()});
  }

 private:
  SnapshotBuilder builder_;
  SourceBuilder& trace_ = builder_.AddSource("trace.json");
  uint32_t thread_ = trace_.AddTrack({}, 0);
  uint32_t instants_ = trace_.AddTrack({.kind = EventKind::kInstant}, 0);
  uint32_t counter_ = trace_.AddTrack({.kind = EventKind::kCounter}, 0);
  int64_t total_bytes_ = kWeightBytes;
};

TEST(MemoryTest, HoldersAgreeWithReplayingEachAllocation) {
  for (int seed = 0; seed < 20; ++seed) {
    std::mt19937 random(seed);
    TracedAllocator allocator;
    std::map<int, std::pair<std::string, int64_t>> blocks;
    std::map<std::string, int64_t> at_peak;
    int64_t peak_bytes = 0;
    // The first has several windows, and in all, three changes share each time.
    for (int64_t tick = 0; tick < (seed == 0 ? 12'000 : 60); ++tick) {
      const std::string name = absl::StrCat("aten::op", random() % 4);
      allocator.Slice(10 * tick, 9, name, "cpu_op");
      allocator.Slice(10 * tick + 1, 7, "aten::empty", "cpu_op");
      for (int i = 0; i < 3; ++i) {
        const int address = random() % 25;
        const auto [block, added] = blocks.try_emplace(address, name, 1 + random() % 99);
        const int64_t bytes =
            allocator.Change(10 * tick + 2, address, block->second.second * (added ? 1 : -1));
        if (!added) blocks.erase(block);
        if (bytes <= peak_bytes) continue;
        peak_bytes = bytes;
        at_peak.clear();
        for (const auto& [at, held] : blocks) at_peak[held.first] += held.second;
      }
    }
    const v1::DeviceMemory device = allocator.Memory().devices(0);
    std::map<std::string, int64_t> holders;
    for (const v1::CallSite& site : device.holders()) holders[site.call()] = site.amount();
    EXPECT_EQ(std::tuple(device.peak_bytes(), device.earlier_bytes(), holders),
              std::tuple(peak_bytes, kWeightBytes, at_peak))
        << "seed " << seed;
  }
}

TEST(MemoryTest, CallsOnlySteadyGrowthALeak) {
  for (const bool leaks : {true, false}) {
    TracedAllocator allocator;
    for (int step = 0; step < 5; ++step) {
      allocator.Slice(100 * step, 100, absl::StrCat("ProfilerStep#", step), "user_annotation");
      allocator.Change(100 * step + 10, 99, 500);
      allocator.Change(100 * step + 20, 99, -500);
      if (leaks || step == 2) allocator.Change(100 * step + 30, step, leaks ? 8 : 32);
    }
    const v1::MemoryResponse memory = allocator.Memory();
    EXPECT_EQ(memory.devices(0).growth_bytes_per_step(), 8);
    EXPECT_EQ(memory.devices(0).peak_step(), leaks ? 4 : 3);
    EXPECT_EQ(absl::StrContains(memory.finding(), "grew in 4 of 4 steps, by 8 B"), leaks);
    EXPECT_EQ(memory.advice().empty(), !leaks);
  }
}

}  // namespace
}  // namespace tracectl
