#include <algorithm>
#include <array>
#include <map>
#include <memory>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "daemon/analysis/measures/duration_histogram.h"
#include "daemon/analysis/measures/phase_names.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/analysis/ask.h"
#include "tests/support/snapshot_builder.h"

namespace tracectl {
namespace {

using testing::ElementsAre;
using testing::Pair;
using v1::StatsRequest;

struct ModelSlice {
  std::string name;
  int64_t start_ns;
  int64_t end_ns;
  int64_t launched_ns = 0;  // By itself.
  int parent = -1;
};

// Call trees, in which a share of the slices overrun their parents.
void GrowCalls(std::mt19937& random, int64_t begin_ns, int64_t end_ns, int depth,
               int overrun_percent, std::vector<ModelSlice>* slices) {
  for (int64_t at_ns = begin_ns + random() % 3; at_ns < end_ns;) {
    const int64_t length_ns = std::min<int64_t>(random() % (4 << (2 * depth)), end_ns - at_ns);
    const int64_t overrun_ns =
        static_cast<int>(random() % 100) < overrun_percent ? random() % 9 : 0;
    slices->push_back({absl::StrCat("op", random() % 5), at_ns, at_ns + length_ns + overrun_ns,
                       random() % 8 == 0 && (length_ns > 0 || overrun_percent > 0)
                           ? 1 + static_cast<int64_t>(random() % 50)
                           : 0});
    if (depth > 0) GrowCalls(random, at_ns, at_ns + length_ns, depth - 1, overrun_percent, slices);
    at_ns += length_ns + random() % 3;
  }
}

// A slice's parent is the last one before it, by start and then the longer first, that contains it.
void FindParents(std::vector<ModelSlice>* slices) {
  std::ranges::stable_sort(*slices, {}, [](auto& s) { return std::pair(s.start_ns, -s.end_ns); });
  for (int i = 0; i < std::ssize(*slices); ++i) {
    ModelSlice& slice = (*slices)[i];
    for (int j = i - 1; j >= 0 && slice.parent < 0 && slice.start_ns - (*slices)[j].start_ns < 300;
         --j) {
      if ((*slices)[j].end_ns >= slice.end_ns) slice.parent = j;
    }
  }
}

// Count, total, self time, minimum, maximum and GPU time.
using ModelRow = std::array<int64_t, 6>;

std::map<std::string, ModelRow> ModelStats(const std::vector<ModelSlice>& slices, TimeRange range) {
  std::vector<std::vector<bool>> covered;
  std::vector<int64_t> launched_ns(slices.size());
  for (int i = 0; i < std::ssize(slices); ++i) {
    const ModelSlice& slice = slices[i];
    covered.emplace_back(slice.end_ns - slice.start_ns);
    for (int64_t t = slice.start_ns; slice.parent >= 0 && t < slice.end_ns; ++t) {
      covered[slice.parent][t - slices[slice.parent].start_ns] = true;
    }
    for (int j = i; j >= 0; j = slices[j].parent) launched_ns[j] += slice.launched_ns;
  }
  std::map<std::string, ModelRow> rows;
  for (size_t i = 0; i < slices.size(); ++i) {
    if (!range.Contains(slices[i].start_ns)) continue;
    const int64_t dur_ns = slices[i].end_ns - slices[i].start_ns;
    ModelRow& row =
        rows.try_emplace(slices[i].name, ModelRow{0, 0, 0, kMaxTime, 0, 0}).first->second;
    row = {row[0] + 1,
           row[1] + dur_ns,
           row[2] + std::ranges::count(covered[i], false),
           std::min(row[3], dur_ns),
           std::max(row[4], dur_ns),
           row[5] + launched_ns[i]};
  }
  return rows;
}

std::shared_ptr<const Snapshot> StoreCalls(const std::vector<ModelSlice>& slices) {
  SnapshotBuilder builder;
  SourceBuilder& trace = builder.AddSource("trace.json");
  const uint32_t cpu = trace.AddTrack({});
  const uint32_t gpu = trace.AddTrack({.device = Device::kGpu});
  int64_t gpu_free_ns = 0;
  for (const ModelSlice& slice : slices) {
    const EventKey key = trace.Add({.track = cpu,
                                    .start_ns = slice.start_ns,
                                    .dur_ns = slice.end_ns - slice.start_ns,
                                    .name = slice.name});
    if (slice.launched_ns == 0) continue;
    trace.AddFlow(key, trace.Add({.track = gpu,
                                  .start_ns = gpu_free_ns,
                                  .dur_ns = slice.launched_ns,
                                  .name = "k",
                                  .category = "kernel"}));
    gpu_free_ns += slice.launched_ns;
  }
  return builder.Build();
}

TEST(StatsTest, AgreesWithANaiveModel) {
  for (int seed = 0; seed < 12; ++seed) {
    std::mt19937 random(seed);
    // The first few are long enough to be cut into several windows.
    const int64_t length_ns = seed < 2 ? 120'000 : 3000;
    std::vector<ModelSlice> slices;
    GrowCalls(random, 0, length_ns, 3, seed % 2 * 5, &slices);
    FindParents(&slices);
    const TimeRange range =
        seed % 3 == 0 ? TimeRange{} : TimeRange{length_ns / 7, length_ns * 6 / 7};
    auto expected = ModelStats(slices, range);

    StatsRequest request;
    request.mutable_filter()->set_device(v1::DEVICE_CPU);
    SetRange(range, request.mutable_filter());
    if (seed % 4 == 3) {
      request.mutable_filter()->add_names("op2");
      std::erase_if(expected, [](const auto& row) { return row.first != "op2"; });
    }
    std::map<std::string, ModelRow> rows;
    const v1::StatsResponse stats = Ask(AnswerStats, request, {StoreCalls(slices)});
    for (const v1::StatsRow& row : stats.rows()) {
      rows[row.label().name()] = {static_cast<int64_t>(row.count()),
                                  row.total_ns(),
                                  row.self_ns(),
                                  row.min_ns(),
                                  row.max_ns(),
                                  row.gpu_ns()};
    }
    EXPECT_EQ(rows, expected) << "seed " << seed;
  }
}

TEST(FlameTest, SelfTimesAgreeWithANaiveModel) {
  for (int seed = 0; seed < 8; ++seed) {
    std::mt19937 random(seed);
    std::vector<ModelSlice> slices;
    GrowCalls(random, 0, 3000, 3, seed % 2 * 5, &slices);
    FindParents(&slices);
    std::map<std::string, int64_t> expected;
    for (const auto& [name, row] : ModelStats(slices, {})) expected[name] = row[2];

    const v1::CallTree tree = Ask(AnswerFlame, {}, {StoreCalls(slices)}).tree();
    std::map<std::string, int64_t> self_ns;
    for (const auto& node : tree.nodes()) self_ns[tree.names(node.name())] += node.self_ns();
    EXPECT_EQ(self_ns, expected) << "seed " << seed;
  }
}

TEST(DurationHistogramTest, MergedPercentilesAreWithinOnePercent) {
  for (int seed = 0; seed < 40; ++seed) {
    std::mt19937_64 random(seed);
    std::vector<int64_t> all(1 + random() % (seed % 2 == 0 ? 60 : 3000));
    std::array<DurationHistogram, 3> parts;
    for (int64_t& dur_ns : all) parts[random() % 3].Add(dur_ns = random() >> (1 + random() % 63));
    DurationHistogram merged;
    for (const DurationHistogram& part : parts) {
      part.ForEach([&](int64_t dur_ns, uint64_t count) { merged.Add(dur_ns, count); });
    }
    std::ranges::sort(all);
    for (const uint32_t percent : {1, 50, 99, 100}) {
      const double exact_ns = all[(all.size() * percent + 99) / 100 - 1];
      EXPECT_NEAR(merged.Percentile(percent), exact_ns, all.size() <= 60 ? 0 : exact_ns / 100)
          << "seed " << seed;
    }
  }
}

TEST(StatsTest, AnInstantPhaseBelongsToTheStepThatLoggedIt) {
  SnapshotBuilder builder;
  SourceBuilder& log = builder.AddSource("train.log", SourceFormat::kLog);
  log.AddTrack({});
  for (int step = 0; step < 3; ++step) {
    log.Add({.start_ns = 10 * step, .name = "load"});
    log.Add({.start_ns = 10 * step + 10, .name = "update"});
    log.Add({.start_ns = 10 * step, .dur_ns = 10, .name = "step"});
  }
  v1::StatsRequest request;
  request.add_keys(v1::StatsRequest::KEY_STEP);
  request.mutable_filter()->add_names("*");
  const v1::StatsResponse stats = Ask(AnswerStats, request, {builder.Build()});
  ASSERT_EQ(stats.rows_size(), 3);
  for (const v1::StatsRow& row : stats.rows()) EXPECT_EQ(row.count(), 3) << row.step();
}

TEST(NamesTest, FoldsStepNumbersAndAddressesOnly) {
  const std::pair<const char*, const char*> cases[] = {
      {"ProfilerStep#551", "ProfilerStep#*"},
      {"<method of object at 0x7f1bafe38dd0>", "<method of object at 0x*>"},
      {"第#3步", "第#*步"},
      {"Optimizer.step#AdamW.step", nullptr},
      {"kernel<{lambda(float)#2}>", nullptr},
      {"gemm_MT160x128000x64", nullptr},
      {"mask 0xff", nullptr},
      {"#", nullptr}};
  for (const auto& [name, folded] : cases)
    EXPECT_EQ(FoldName(name), folded != nullptr ? folded : name);
}

// Two ranks, each with two steps whose one launch starts two kernels, as a CUDA graph does. The
// kernels run only during the next step.
std::shared_ptr<const Snapshot> GraphTraces(int64_t kernel_ns = 10, int steps = 2,
                                            const char* kernel = "gemm") {
  SnapshotBuilder builder;
  for (int rank = 0; rank < 2; ++rank) {
    SourceBuilder& trace = builder.AddSource(absl::StrCat(rank, ".json"));
    const uint32_t cpu = trace.AddTrack({.name = "main"}, rank);
    const uint32_t gpu = trace.AddTrack({.device = Device::kGpu, .name = "stream"}, rank);
    for (int step = 0; step < steps; ++step) {
      const int64_t at_ns = 1000 * step;
      trace.Add({.track = cpu,
                 .start_ns = at_ns,
                 .dur_ns = 1000,
                 .name = absl::StrCat("ProfilerStep#", step)});
      const EventKey launch =
          trace.Add({.track = cpu, .start_ns = at_ns + 5, .dur_ns = 3, .name = "launch"});
      for (const int64_t start_ns : {at_ns + 1100, at_ns + 1400}) {
        trace.AddFlow(launch, trace.Add({.track = gpu,
                                         .start_ns = start_ns,
                                         .dur_ns = kernel_ns * (rank + 1),
                                         .name = kernel,
                                         .category = "kernel"}));
      }
    }
  }
  return builder.Build();
}

TEST(StatsTest, GroupsByEachKeyAcrossNodes) {
  const auto totals = [](StatsRequest::Key key) {
    StatsRequest request;
    request.add_keys(key);
    request.mutable_filter()->add_categories("kernel");
    std::vector<std::pair<int64_t, int64_t>> rows;
    const v1::StatsResponse stats = Ask(AnswerStats, request, Spread(GraphTraces(), 2));
    for (const v1::StatsRow& row : stats.rows()) {
      rows.emplace_back(row.has_step()   ? row.step()
                        : row.has_rank() ? row.rank()
                                         : -1,
                        row.total_ns());
    }
    return rows;
  };
  EXPECT_THAT(totals(StatsRequest::KEY_NAME), ElementsAre(Pair(-1, 120)));
  EXPECT_THAT(totals(StatsRequest::KEY_RANK), ElementsAre(Pair(0, 40), Pair(1, 80)));
  EXPECT_THAT(totals(StatsRequest::KEY_TRACK), ElementsAre(Pair(0, 40), Pair(1, 80)));
  EXPECT_THAT(totals(StatsRequest::KEY_STEP), ElementsAre(Pair(0, 60), Pair(1, 60)));
}

TEST(StatsTest, WholeStepsCountOncePerRankAcrossNodes) {
  StatsRequest request;
  request.add_keys(StatsRequest::KEY_STEP);
  const v1::StatsResponse stats = Ask(AnswerStats, request, Spread(GraphTraces(), 2));
  ASSERT_EQ(stats.rows_size(), 2);
  for (const v1::StatsRow& row : stats.rows()) {
    EXPECT_EQ(row.count(), 2U);
    EXPECT_EQ(row.total_ns(), 2000);
    EXPECT_EQ(row.gpu_ns(), 60);
  }
}

TEST(StatsTest, GroupsByArgsAcrossNodesHoweverTheyAreSpaced) {
  const char* const args[] = {R"({"a": [1, 2]})", R"({"b":0,"a":[1,2]})", R"({"a": "[1, 2]"})", ""};
  const char* const values[] = {"[1,2]", "[1,2]", R"("[1, 2]")", "null"};
  std::mt19937 random(1);
  std::map<std::string, int64_t> expected;
  SnapshotBuilder builder;
  for (const char* path : {"0.json", "1.json"}) {
    SourceBuilder& trace = builder.AddSource(path);
    trace.AddTrack({});
    for (int i = 0; i < 100; ++i) {
      const size_t kind = random() % 4;
      trace.Add(
          {.start_ns = 100 * i, .dur_ns = i, .name = i % 2 == 0 ? "x" : "y", .args = args[kind]});
      expected[values[kind]] += i;
    }
  }
  StatsRequest request;
  request.add_arg_keys("a");
  const v1::StatsResponse stats = Ask(AnswerStats, request, Spread(builder.Build(), 2));
  std::map<std::string, int64_t> totals;
  for (const v1::StatsRow& row : stats.rows()) totals[row.arg_values(0)] = row.total_ns();
  EXPECT_EQ(totals, expected);
}

TEST(StatsTest, FollowsGraphsAndSortsAndLimits) {
  StatsRequest request;
  request.set_order(StatsRequest::ORDER_GPU);
  request.set_limit(2);
  request.set_histogram(true);
  const v1::StatsResponse stats = Ask(AnswerStats, request, {GraphTraces()});
  ASSERT_EQ(stats.rows_size(), 2);
  EXPECT_EQ(stats.total_rows(), 3U);
  EXPECT_EQ(stats.rows(0).label().name(), "ProfilerStep#*");
  EXPECT_EQ(stats.rows(0).gpu_ns(), 120);
  EXPECT_EQ(stats.rows(1).gpu_ns(), 120);
  EXPECT_EQ(stats.histogram(0).from_ns(), 3);
  EXPECT_EQ(stats.histogram(0).count(), 4U);
  EXPECT_EQ(stats.histogram().rbegin()->to_ns(), 1001);
  EXPECT_EQ(stats.histogram().rbegin()->count(), 4U);
}

TEST(StatsTest, LeavesOutOpenSlicesAndSaturatesTotals) {
  SnapshotBuilder builder;
  SourceBuilder& trace = builder.AddSource("trace.json");
  const uint32_t track = trace.AddTrack({.async = true});
  trace.Add({.track = track, .dur_ns = kOpenDuration, .name = "open"});
  for (int i = 0; i < 3; ++i) trace.Add({.track = track, .dur_ns = kMaxTime / 2, .name = "long"});
  StatsRequest request;
  request.set_histogram(true);
  const v1::StatsResponse stats = Ask(AnswerStats, request, {builder.Build()});
  ASSERT_EQ(stats.rows_size(), 1);
  EXPECT_EQ(stats.rows(0).total_ns(), kMaxTime);
  EXPECT_EQ(stats.rows(0).self_ns(), kMaxTime);
  EXPECT_EQ(stats.histogram(0).count(), 3U);
}

v1::DiffResponse DiffOf(const Nodes& before, const Nodes& after) {
  Nodes nodes;
  for (const auto& [run, side] : {std::pair("before", before), {"after", after}}) {
    auto renamed = std::make_shared<Snapshot>();
    for (const auto& source : side[0]->sources) {
      auto copy = std::make_shared<Source>(*source);
      copy->info.run = run;
      renamed->sources.push_back(copy);
    }
    nodes.push_back(renamed);
  }
  v1::DiffRequest request;
  request.mutable_before()->add_runs("before");
  request.mutable_after()->add_runs("after");
  return Ask(AnswerDiff, request, nodes);
}

TEST(DiffTest, ComparesPerStepWhereTheCountsDiffer) {
  const v1::DiffResponse diff = DiffOf({GraphTraces(10, 2)}, {GraphTraces(12, 5)});
  EXPECT_TRUE(diff.per_step());
  ASSERT_EQ(diff.rows_size(), 3);
  EXPECT_EQ(diff.rows(0).label().name(), "gemm");
  EXPECT_EQ(diff.rows(0).total_ns_after(), 360);
  EXPECT_EQ(diff.rows(0).change_ns(), 6);
  EXPECT_EQ(diff.rows(1).change_ns(), 0);
  EXPECT_THAT(diff.finding(),
              testing::HasSubstr("GPU work per step went from 30 ns to 36 ns (+20.0%)"));
}

TEST(DiffTest, TellsWhatAppearedAndVanished) {
  const v1::DiffResponse diff = DiffOf({GraphTraces(10, 2, "old")}, {GraphTraces(5, 2, "new")});
  EXPECT_FALSE(diff.per_step());
  EXPECT_EQ(diff.appeared(), 1U);
  EXPECT_EQ(diff.vanished(), 1U);
  EXPECT_EQ(diff.rows(0).change_ns(), -120);
  EXPECT_EQ(diff.rows(1).change_ns(), 60);
}

}  // namespace
}  // namespace tracectl
