#include "tests/ingest/ingest_rig.h"

#include <algorithm>
#include <filesystem>
#include <numeric>
#include <tuple>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/substitute.h"
#include "daemon/store/segment/segment_builder.h"
#include "spdlog/spdlog.h"
#include "tests/support/gzip.h"
#include "tests/support/status_matchers.h"

namespace tracectl {
namespace {

// Step N starts N seconds after this, and takes half a second.
constexpr int64_t kStepEpochSeconds = 1'700'000'000;

}  // namespace

std::string StepRules(absl::string_view name) {
  return absl::Substitute(R"(trace:
  timestamp_unit: unix_ms
  events:
    - name: $0
      start_pattern: '^(\d{13}) step (\d+) start$$'
      end_pattern: '^(\d{13}) step (\d+) end$$'
      id_group: 2
)",
                          name);
}

std::string StartLine(int step) {
  return absl::StrFormat("%d000 step %d start\n", kStepEpochSeconds + step, step);
}

std::string EndLine(int step) {
  return absl::StrFormat("%d500 step %d end\n", kStepEpochSeconds + step, step);
}

std::string StepLines(int begin, int end) {
  std::string lines;
  for (int step = begin; step < end; ++step) lines += StartLine(step) + EndLine(step);
  return lines;
}

std::string StepTrace(int begin, int end) {
  std::string json = R"({"traceEvents":[)";
  for (int step = begin; step < end; ++step) {
    absl::StrAppendFormat(&json,
                          R"(%s{"ph":"X","name":"op","pid":1,"tid":1,"ts":%d000000,"dur":5})",
                          step == begin ? "" : ",\n", kStepEpochSeconds + step);
  }
  return json + "]}";
}

std::vector<int> ClosedSteps(int begin, int end) {
  std::vector<int> steps(end - begin);
  std::iota(steps.begin(), steps.end(), begin);
  return steps;
}

IngestRig::IngestRig()
    : store_options{.state_dir = "/state", .min_free_bytes = 0},
      options{.config = {.watches = {{.paths = {dir.Path("run")}}},
                         .rules_path = dir.Write("rules.yaml", StepRules())},
              .host = "here",
              // Closing an inotify descriptor takes longer than most of these tests.
              .use_inotify = false} {
  spdlog::set_level(spdlog::level::off);
  std::filesystem::create_directory(dir.Path("run"));
}

void IngestRig::Start() {
  store_options.file_system = disk;
  store = Store::Open(store_options).value();
  ingester = Ingester::Start(store.get(), options).value();
}

void IngestRig::Stop() {
  ingester = nullptr;
  store = nullptr;
}

void IngestRig::Crash(FaultyFileSystem::Survivors survivors, uint32_t seed) {
  disk = disk->AfterCrash(survivors, seed);
  Stop();
}

absl::Status IngestRig::Wait() {
  const absl::Time deadline = absl::Now() + absl::Minutes(1);
  return ingester->Wait(Cancellation([&] { return absl::Now() > deadline; }), [] {});
}

std::vector<SeenSlice> IngestRig::Slices() const {
  std::vector<SeenSlice> slices;
  const std::shared_ptr<const Snapshot> snapshot = store->snapshot();
  for (const auto& source : snapshot->sources) {
    for (const Segment* segment : source->VisibleSegments()) {
      ForEachEvent(*segment, [&](const Event& event, uint32_t lane) {
        EXPECT_LT(event.track, source->layout->tracks.size());
        slices.push_back({static_cast<int>(event.start_ns / 1'000'000'000 - kStepEpochSeconds),
                          source->info.id,
                          source->info.generation,
                          {event.track, event.start_ns, event.ordinal},
                          lane,
                          event.dur_ns == kOpenDuration,
                          std::string(event.name)});
      });
    }
  }
  std::ranges::sort(slices);
  return slices;
}

std::vector<int> IngestRig::Steps() const {
  std::vector<int> steps;
  for (const SeenSlice& slice : Slices()) steps.push_back(slice.open ? -slice.step : slice.step);
  return steps;
}

std::vector<int> IngestRig::StepsAfterWait() {
  EXPECT_OK(Wait());
  return Steps();
}

std::vector<SourceInfo> IngestRig::Sources() {
  EXPECT_OK(Wait());
  std::vector<SourceInfo> sources;
  const std::shared_ptr<const Snapshot> snapshot = store->snapshot();
  for (const auto& source : snapshot->sources) sources.push_back(source->info);
  std::ranges::sort(sources, {}, [](const SourceInfo& info) {
    return std::tie(info.path, info.extent.first_ns);
  });
  return sources;
}

std::vector<std::string> IngestRig::States() {
  constexpr const char* kNames[] = {"loading", "live", "complete", "partial", "refused", "skipped"};
  std::vector<std::string> states;
  for (const SourceInfo& info : Sources()) {
    states.push_back(absl::StrCat(info.path.substr(dir.path().size() + 1), ": ",
                                  kNames[static_cast<int>(info.state)]));
  }
  return states;
}

void IngestRig::Rename(absl::string_view from, absl::string_view to) const {
  std::filesystem::create_directories(std::filesystem::path(dir.Path(to)).parent_path());
  std::filesystem::rename(dir.Path(from), dir.Path(to));
}

void IngestRig::Remove(absl::string_view name) const {
  std::filesystem::remove_all(dir.Path(name));
}

void IngestRig::Compress(const std::string& name) const {
  const std::string bytes = Gzip(dir.Read(name));
  dir.Write(name + ".gz", bytes.substr(0, bytes.size() / 2));
  dir.Append(name + ".gz", bytes.substr(bytes.size() / 2));
  std::filesystem::last_write_time(dir.Path(name + ".gz"),
                                   std::filesystem::last_write_time(dir.Path(name)));
  Remove(name);
}

}  // namespace tracectl
