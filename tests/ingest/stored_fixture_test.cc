// format_1/ is a state directory as release 0.1 left it. Every later release must open it, so never
// write it anew: add a directory for each new format.
//
// Its daemon watched /tmp/run, with StepRules(). There trace.json had the steps 1000 to 9999, and
// train.log the steps 1 to 9 and the start of step 10.

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "daemon/formats/roles/role_names.h"
#include "daemon/ingest/sources/source_registry.h"
#include "daemon/migration/migration.h"
#include "gtest/gtest.h"
#include "tests/ingest/ingest_rig.h"
#include "tests/support/paths.h"
#include "tests/support/status_matchers.h"
#include "util/system/file.h"

namespace tracectl {
namespace {

// As if the log had lain in the test's own directory.
void MoveLog(Store& store, const std::string& path) {
  SourceRegistry registry(&store);
  for (const uint64_t id : registry.SourcesOf({"/tmp/run/train.log"})) {
    ResumedSource source = registry.Resume(id).value();
    source.state.set_family(path);
    registry.Checkpoint({.info = source.info, .open = source.open}, source.state);
  }
}

TEST(StoredFixtureTest, OpensAndReadsOn) {
  IngestRig rig;
  rig.store_options.migrate = std::bind_front(MigrateStateDirectory, "here");
  for (const auto& file :
       std::filesystem::directory_iterator(std::string(kSourceDir) + "/tests/ingest/format_1")) {
    rig.disk->SetContent(file.path().filename(), ReadWholeFile(file.path(), 1 << 20).value());
  }
  std::vector<int> steps = ClosedSteps(1000, 10'000);
  steps.insert(steps.begin(), {1, 2, 3, 4, 5, 6, 7, 8, 9, -10});
  rig.Start();
  EXPECT_TRUE(rig.Steps() == steps);
  EXPECT_TRUE(rig.store->usage().problems.empty());
  // So the trace keeps its ids, even if its file is still there.
  const SourceRegistry registry(rig.store.get());
  EXPECT_EQ(
      registry.Resume(registry.SourcesOf({"/tmp/run/trace.json"}).at(0))->state.trace().roles(),
      RoleNames().TraceFingerprint());

  rig.ingester = nullptr;
  MoveLog(*rig.store, std::filesystem::canonical(rig.dir.Write("run/train.log", StepLines(1, 11))));
  rig.Stop();
  rig.Start();
  steps[9] = 10;
  EXPECT_TRUE(rig.StepsAfterWait() == steps);
  EXPECT_EQ(rig.Sources().size(), 2);
  for (const auto& [name, content] : rig.disk->Contents()) {
    EXPECT_EQ(content.find("traceEvents"), std::string::npos) << name << " quotes the trace";
  }
}

}  // namespace
}  // namespace tracectl
