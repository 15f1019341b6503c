#pragma once

#include <compare>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "daemon/ingest/ingester.h"
#include "daemon/store/store.h"
#include "tests/support/faulty_file_system.h"
#include "tests/support/temp_dir.h"

namespace tracectl {

// The rules for the lines below. Each step is a slice with this name.
std::string StepRules(absl::string_view name = "step");
std::string StartLine(int step);
std::string EndLine(int step);
// Both lines of each step in [begin, end).
std::string StepLines(int begin, int end);
// A trace with the slices of the same steps.
std::string StepTrace(int begin, int end);

// What IngestRig::Steps() gives for the steps in [begin, end) once they are closed.
std::vector<int> ClosedSteps(int begin, int end);

// All that an event's id and place on the screen are made of.
struct SeenSlice {
  int step;
  uint64_t source;
  uint32_t generation;
  EventKey key;
  uint32_t lane;
  bool open;
  std::string name;

  auto operator<=>(const SeenSlice&) const = default;
};

// An Ingester on real files, which watches the directory "run", with a store that can crash.
class IngestRig {
 public:
  IngestRig();

  // Both use the options below.
  void Start();
  void Stop();
  // Stops as a loss of power or a kill would.
  void Crash(FaultyFileSystem::Survivors survivors = FaultyFileSystem::Survivors::kNone,
             uint32_t seed = 0);

  absl::Status Wait();
  // As they are now, by step.
  std::vector<SeenSlice> Slices() const;
  // The number of each closed step, and minus that of each open one.
  std::vector<int> Steps() const;
  // These wait first.
  std::vector<int> StepsAfterWait();
  // By path, then by first event.
  std::vector<SourceInfo> Sources();
  // The states of the sources as "PATH: STATE", with paths relative to `dir`.
  std::vector<std::string> States();

  void Rename(absl::string_view from, absl::string_view to) const;
  void Remove(absl::string_view name) const;
  // As gzip does it.
  void Compress(const std::string& name) const;

  const TempDir dir;
  std::shared_ptr<FaultyFileSystem> disk = std::make_shared<FaultyFileSystem>();
  StoreOptions store_options;
  IngestOptions options;
  std::unique_ptr<Store> store;
  std::unique_ptr<Ingester> ingester;
};

}  // namespace tracectl
