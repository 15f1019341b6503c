#include "daemon/ingest/sources/live_pacing.h"

#include <filesystem>
#include <memory>
#include <string>

#include "absl/strings/str_cat.h"
#include "gtest/gtest.h"
#include "tests/ingest/ingest_rig.h"
#include "tests/support/process.h"
#include "tests/support/status_matchers.h"

namespace tracectl {
namespace {

TEST(LivePacingTest, CheckpointsComeAtOnceUntilTheAllowanceIsUsedUp) {
  LivePacing pacing;
  const SteadyTime now = absl::Hours(1);
  EXPECT_EQ(pacing.BookCheckpoint(1 << 20, now), now);
  EXPECT_EQ(pacing.BookCheckpoint(8 << 10, now), now + absl::Seconds(2));
  EXPECT_EQ(pacing.BookCheckpoint(8 << 10, now), now + absl::Seconds(4));
  // A large one takes nothing from the small.
  EXPECT_EQ(pacing.BookCheckpoint(10 << 20, now), now + LivePacing::kLongestUnsaved);
  EXPECT_EQ(pacing.BookCheckpoint(8 << 10, now + absl::Minutes(1)), now + absl::Minutes(1));
}

// One log of so many ranks that the allowance cannot pay for its checkpoints.
class PutOffCheckpointTest : public testing::Test, public IngestRig {
 protected:
  static constexpr int kRanks = 20'000;

  void PutOffCheckpointOf(const std::string& name) {
    path_ = dir.Path(name);
    std::string lines;
    for (int rank = 0; rank < kRanks; ++rank) {
      absl::StrAppend(&lines, rank, ": ", StartLine(0), rank, ": ", EndLine(0));
    }
    dir.Write(name, lines);
    Start();
    ASSERT_OK(Wait());
    saved_ = Saved();
    events_ = Events() + 1;
    dir.Append(name, "0: " + StartLine(1) + "0: " + EndLine(1));
    ASSERT_TRUE(Eventually([&] { return Events() == events_; }));
  }

  std::shared_ptr<const Checkpoint> Saved() {
    for (const auto snapshot = store->snapshot(); const auto& source : snapshot->sources) {
      if (source->info.path == path_) return store->Find(source->info.id);
    }
    return nullptr;
  }
  uint64_t Events() {
    uint64_t events = 0;
    for (const auto snapshot = store->snapshot(); const auto& source : snapshot->sources) {
      for (const Segment* segment : source->VisibleSegments()) events += segment->events();
    }
    return events;
  }

  std::string path_;
  std::shared_ptr<const Checkpoint> saved_;
  uint64_t events_ = 0;
};

TEST_F(PutOffCheckpointTest, AfterACrashItsLinesAreReadAgainOnce) {
  PutOffCheckpointOf("run/train.log");
  ASSERT_OK(store->Commit());
  Crash();
  Start();
  ASSERT_OK(Wait());
  EXPECT_EQ(Events(), kRanks + 1);
}

TEST_F(PutOffCheckpointTest, ItComesOnceTheFileHasLostTheLines) {
  PutOffCheckpointOf("run/train.log");
  EXPECT_EQ(Saved(), saved_);
  std::filesystem::resize_file(dir.Path("run/train.log"), 0);
  ASSERT_TRUE(Eventually([&] { return Saved() != saved_; }));
  ASSERT_OK(store->Commit());
  Crash();
  Start();
  EXPECT_EQ(Events(), kRanks + 1);
}

TEST_F(PutOffCheckpointTest, ItAlsoComesForAWriterThatIsNamedLikeARotation) {
  dir.Write("run/train.log", StepLines(0, 1));
  PutOffCheckpointOf("run/train.log.1");
  EXPECT_EQ(Saved(), saved_);
  Remove("run/train.log.1");
  ASSERT_TRUE(Eventually([&] { return Saved() != saved_; }));
  ASSERT_OK(store->Commit());
  Crash();
  Start();
  EXPECT_EQ(Events(), kRanks + 2);
}

}  // namespace
}  // namespace tracectl
