#include "daemon/ingest/readers/tensorboard/tensorboard_reader.h"

#include <cmath>
#include <random>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "tests/ingest/ingest_rig.h"
#include "tests/support/job_files.h"

namespace tracectl {
namespace {

constexpr double kBoardStart = 1'750'000'000;

struct BoardEvents final : LogSink {
  void Add(const Event& event) override {
    EXPECT_EQ(event.ordinal, texts.size());
    texts.push_back(absl::StrCat(
        event.name, "/", RoleName(event.role), " ",
        event.kind == EventKind::kCounter ? absl::StrCat(event.value) : std::string(event.args)));
  }
  void Close(const Event&) override { ADD_FAILURE(); }
  void Abandon(const EventKey&) override { ADD_FAILURE(); }

  std::vector<std::string> texts;
  SourceInfo info;
  Process process;
};

// With a seed, in pieces of random sizes and by a new reader for each.
BoardEvents ReadBoard(absl::string_view bytes, const std::string& path, uint32_t seed = 0) {
  std::mt19937 random(seed);
  BoardEvents events;
  std::unique_ptr<LiveReader> reader;
  std::string pending;
  while (!bytes.empty()) {
    reader = kTensorBoardFormat.open({.path = path}, reader ? reader->Save() : "").value();
    const absl::string_view piece = bytes.substr(0, seed == 0 ? bytes.size() : random() % 60);
    bytes.remove_prefix(piece.size());
    absl::StrAppend(&pending, piece);
    pending.erase(0, reader->Consume(pending, {}, events));
  }
  reader->EndFile(pending, {}, events);
  reader->Describe(events.info);
  events.process = reader->layout().processes[0];
  return events;
}

std::string SmallBoard() {
  return VersionRecord(kBoardStart) + ScalarRecord(kBoardStart + 1, 10, "train/loss", 2.5) +
         ScalarRecord(kBoardStart + 1, 10, "eval/loss", 3) +
         ScalarRecord(kBoardStart + 2, 20, "train/loss", NAN) +
         ScalarRecord(kBoardStart + 3, 20, "train/train_loss", 2);
}

TEST(TensorBoardTest, OneSeriesIsTheLossAndGivesTheSteps) {
  const BoardEvents events =
      ReadBoard(SmallBoard(), "/a/events.out.tfevents.17.gpu07.lab.org.12.0");
  EXPECT_THAT(events.texts,
              testing::ElementsAre(
                  "opened/buffered ", R"(step/step {"step":10,"steps":1})", "train/loss/loss 2.5",
                  "eval/loss/ 3", R"(step/step {"step":20,"steps":10})",
                  R"(nan_train/loss/divergence {"step":20})", "train/train_loss/ 2"));
  EXPECT_EQ(events.process.host, "gpu07.lab.org");
  EXPECT_THAT(events.info.diagnostics.all(), testing::IsEmpty());
}

TEST(TensorBoardTest, ALossInTheDirectoryOfValidationIsNoTrainingLoss) {
  const std::string file = ScalarRecord(kBoardStart, 1, "epoch_loss", 1);
  EXPECT_EQ(ReadBoard(file, "/logs/train/x").texts.back(), "epoch_loss/loss 1");
  EXPECT_EQ(ReadBoard(file, "/logs/validation/x").texts.back(), "epoch_loss/ 1");
}

TEST(TensorBoardTest, DamageCostsOneRecordHoweverTheBytesArrive) {
  for (uint32_t seed = 1; seed <= 100; ++seed) {
    std::mt19937 random(seed);
    std::string file;
    std::vector<std::string> expected = {"opened/buffered "};
    const uint32_t damaged = random() % 8;
    for (uint32_t i = 0; i < 10; ++i) {
      std::string record = ScalarRecord(kBoardStart + i, i, absl::StrCat("损失", i % 3), i);
      if (i == damaged) record[random() % record.size()] ^= 1 << random() % 8;
      if (i == 9) record.resize(1 + random() % (record.size() - 1));
      if (i != damaged && i != 9) expected.push_back(absl::StrCat("损失", i % 3, "/ ", i));
      file += record;
    }
    const BoardEvents events = ReadBoard(file, "x", seed);
    ASSERT_EQ(events.texts, expected) << "seed " << seed;
    ASSERT_THAT(events.info.diagnostics.all(),
                testing::ElementsAre(testing::Field(&Diagnostic::name, "damaged_record"),
                                     testing::Field(&Diagnostic::name, "cut_record")));
  }
}

TEST(TensorBoardTest, ALargeRecordIsPassedOver) {
  const std::string file = VersionRecord(kBoardStart) + EventRecord(std::string(5 << 20, 'g')) +
                           ScalarRecord(kBoardStart, 1, "lr", 1);
  EXPECT_EQ(ReadBoard(file, "x").texts.back(), "lr/ 1");
}

TEST(TensorBoardTest, AGrowingFileIsStoredOnceThroughCrashes) {
  IngestRig rig;
  std::string file = VersionRecord(kBoardStart);
  for (int step = 0; step < 30; ++step) file += ScalarRecord(kBoardStart + step, step, "loss", 1);
  for (size_t at = 0; at < file.size(); at += 301) {
    rig.Start();
    rig.dir.Append("run/events.out.tfevents.1.host", file.substr(at, 301));
    ASSERT_EQ(rig.Wait(), absl::OkStatus());
    rig.Crash();
  }
  rig.Start();
  ASSERT_EQ(rig.Wait(), absl::OkStatus());
  uint64_t samples = 0;
  const std::shared_ptr<const Snapshot> snapshot = rig.store->snapshot();
  for (const auto& source : snapshot->sources) {
    for (const auto& segment : source->segments) samples += segment->events(EventKind::kCounter);
  }
  EXPECT_EQ(samples, 30);
}

}  // namespace
}  // namespace tracectl
