#include "tests/store/counting_source.h"

#include <algorithm>
#include <numeric>
#include <random>
#include <string>
#include <utility>

#include "daemon/store/segment/segment_builder.h"
#include "spdlog/spdlog.h"

namespace tracectl {

StoreOptions ManualStoreOptions(std::shared_ptr<FileSystem> file_system) {
  spdlog::set_level(spdlog::level::off);
  return {.state_dir = "/state",
          .min_free_bytes = 0,
          .commit_interval = absl::InfiniteDuration(),
          .file_system = std::move(file_system)};
}

SourceUpdate CountingUpdate(uint64_t id, int begin, int end, int bytes_each) {
  static const std::string noise = [] {
    std::mt19937 random(1);
    std::string bytes(1 << 20, 0);
    std::ranges::generate(bytes, random);
    return bytes;
  }();
  SegmentBuilder builder;
  for (int i = begin; i < end; ++i) {
    builder.Add({.ordinal = static_cast<uint64_t>(i),
                 .start_ns = i * 10,
                 .dur_ns = 5,
                 .name = "step",
                 .lines = absl::string_view(noise).substr(i * bytes_each % 900'000, bytes_each)},
                /*lane=*/0);
  }
  const Layout layout{.processes = {{.pid = "1"}}, .tracks = {{.name = "steps"}}};
  return {.info = {.id = id,
                   .path = "train.log",
                   .format = SourceFormat::kLog,
                   .state = SourceState::kComplete,
                   .extent = {0, end * 10 - 5}},
          .layout = std::make_shared<Layout>(layout),
          .added = builder.Build(),
          .resume_state = std::to_string(end)};
}

std::vector<int> NumbersIn(const Store& store, uint64_t id) {
  std::vector<int> numbers;
  const std::shared_ptr<const Snapshot> snapshot = store.snapshot();
  for (const auto& source : snapshot->sources) {
    if (source->info.id != id) continue;
    for (const Segment* segment : source->VisibleSegments()) {
      ForEachEvent(*segment, [&](const Event& event, uint32_t) {
        if (!event.lines.empty()) numbers.push_back(event.ordinal);
      });
    }
  }
  std::ranges::sort(numbers);
  return numbers;
}

std::vector<int> NumbersFrom(int begin, int end) {
  std::vector<int> numbers(end - begin);
  std::iota(numbers.begin(), numbers.end(), begin);
  return numbers;
}

}  // namespace tracectl
