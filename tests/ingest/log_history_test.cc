// Puts a log through random histories, while the ingester runs, stops and crashes beside it, and
// compares what is stored with what was written.

#include <algorithm>
#include <filesystem>
#include <iostream>
#include <map>
#include <random>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/time/clock.h"
#include "gtest/gtest.h"
#include "tests/ingest/ingest_rig.h"
#include "tests/support/effort.h"
#include "tests/support/status_matchers.h"

namespace tracectl {
namespace {

class LogHistory {
 public:
  explicit LogHistory(int seed) : random_(seed) {
    rig_.options.use_inotify = seed % 4 == 0;
    rig_.store_options.commit_interval = absl::Milliseconds(2);
    counts_up_ = Chance(2);
    // Every start of the job prints the same, so files cannot be told apart by their first bytes.
    if (Chance(2)) banner_ = absl::StrCat("1600000000000 arguments: ", std::string(400, '-'), "\n");
    Write(banner_);
    WriteSteps();
  }

  void Step() {
    using Action = void (LogHistory::*)();
    static constexpr std::pair<const char*, Action> kActions[] = {
        {"write", &LogHistory::WriteSteps},
        {"write", &LogHistory::WriteSteps},
        {"write", &LogHistory::WriteSteps},
        {"nuls", &LogHistory::WriteNuls},
        {"rename", &LogHistory::RotateByRename},
        {"copytruncate", &LogHistory::RotateByCopy},
        {"gzip", &LogHistory::CompressOne},
        {"age out", &LogHistory::DeleteOldest},
        {"overwrite", &LogHistory::Overwrite},
        {"rsync", &LogHistory::ReplaceWithCopy},
        {"vanish", &LogHistory::VanishAndReturn},
        {"check", &LogHistory::Check},
        {"stop", &LogHistory::Stop},
        {"crash", &LogHistory::Crash},
        {"start", &LogHistory::Start},
        {"start", &LogHistory::Start},
        {"fault", &LogHistory::InjectFault},
        {"pause", &LogHistory::Pause}};
    const auto& [name, action] = kActions[random_() % std::size(kActions)];
    absl::StrAppend(&story_, name, ", ");
    (this->*action)();
  }

  // Also commits, so that the files may be destroyed afterwards.
  void Check() {
    FinishLine();
    Start();
    if (!rig_.Wait().ok()) ASSERT_OK(rig_.Wait()) << story_;  // A fault may strike once.
    known_ = true;
    std::vector<int> expected;
    expected.reserve(steps_.size());
    for (const auto& [step, closed] : steps_) expected.push_back(closed ? step : -step);
    ASSERT_EQ(absl::StrJoin(rig_.Steps(), " "), absl::StrJoin(expected, " ")) << story_;
    const std::shared_ptr<const Snapshot> snapshot = rig_.store->snapshot();
    std::string sources;
    for (const auto& source : snapshot->sources) {
      absl::StrAppend(&sources, "\n", source->info.path, " from ", source->info.extent.first_ns,
                      " ", source->info.message);
    }
    ASSERT_EQ(snapshot->sources.size(), runs_) << story_ << sources;
    Observe();
  }

 private:
  static constexpr char kLog[] = "run/job/train.log";

  bool Chance(int one_in) { return random_() % one_in == 0; }
  void Pause() { absl::SleepFor(absl::Microseconds(random_() % 3000)); }
  void Write(const std::string& text) { rig_.dir.Append(kLog, text); }
  void FinishLine() {
    if (!unwritten_.empty()) Write(std::exchange(unwritten_, ""));
  }

  // Slices stay open across whatever comes next, and so may the last line.
  void WriteSteps() {
    std::string text = std::exchange(unwritten_, "");
    for (int line = 0, lines = 3 + random_() % 20; line < lines; ++line) {
      // Here files are made faster than their times can tell, so each needs an event of its own.
      if (line == 0 || open_.empty() || Chance(2)) {
        open_.push_back(steps_.size() + 1);
        steps_[open_.back()] = false;
        text += StartLine(open_.back());
      } else {
        std::swap(open_[random_() % open_.size()], open_.back());
        steps_[open_.back()] = true;
        text += EndLine(open_.back());
        open_.pop_back();
      }
    }
    const size_t cut = text.size() - (Chance(2) ? 2 + random_() % 15 : 0);
    Write(text.substr(0, cut));
    unwritten_ = text.substr(cut);
  }

  void WriteNuls() {
    FinishLine();
    Write(std::string(1 + random_() % 600, '\0'));
    WriteSteps();
  }

  // Returns the name for the next rotation, having moved the others out of its way.
  std::string MakeRoom() {
    const auto name = [](int number) { return absl::StrCat(kLog, ".", number); };
    if (counts_up_) return rotated_.emplace_back(name(++rotations_));
    for (size_t i = 0; i < rotated_.size(); ++i) {
      const bool gzipped = rotated_[i].ends_with(".gz");
      const std::string moved = name(rotated_.size() - i + 1) + (gzipped ? ".gz" : "");
      rig_.Rename(std::exchange(rotated_[i], moved), moved);
    }
    return rotated_.emplace_back(name(1));
  }

  void RotateByRename() {
    FinishLine();
    // Rotations that are first seen while their log has no name count as logs of their own.
    if (rig_.ingester && !known_) Check();
    const std::string old = MakeRoom();
    rig_.Rename(kLog, old);
    if (Chance(2)) {  // The writer goes on in the old file until it is told.
      Write("");
      Pause();
      steps_[steps_.size() + 1] = true;
      rig_.dir.Append(old, StepLines(steps_.size(), steps_.size() + 1));
    }
    if (Chance(2)) Write(banner_);
    WriteSteps();
  }

  void RotateByCopy() {
    const std::string text = rig_.dir.Read(kLog);
    const std::string copy = MakeRoom();
    rig_.dir.Write(copy, text.substr(0, text.size() / 2));
    if (Chance(2)) Pause();
    rig_.dir.Append(copy, text.substr(text.size() / 2));
    if (Chance(2)) Pause();
    std::filesystem::resize_file(rig_.dir.Path(kLog), 0);
    // A writer that does not append goes on at its old offset.
    if (unwritten_.empty() && Chance(4))
      std::filesystem::resize_file(rig_.dir.Path(kLog), text.size());
    WriteSteps();
  }

  void CompressOne() {
    if (rotated_.empty()) return;
    std::string& name = rotated_[random_() % rotated_.size()];
    if (!name.ends_with(".gz")) rig_.Compress(std::exchange(name, name + ".gz"));
  }

  void DeleteOldest() {
    if (rotated_.empty()) return;
    Check();
    rig_.Remove(rotated_.front());
    rotated_.erase(rotated_.begin());
  }

  // A restarted job, in the same inode or in one that is likely to be reused.
  void Overwrite() {
    Check();
    if (Chance(3)) Stop();
    if (Chance(2)) rig_.Remove(kLog);
    rig_.dir.Write(kLog, banner_);
    for (const int step : std::exchange(open_, {})) unwritten_ += EndLine(step);  // Must not close.
    steps_[steps_.size() + 1] = true;
    unwritten_ += StepLines(steps_.size(), steps_.size() + 1);
    WriteSteps();
    ++runs_;
  }

  void ReplaceWithCopy() {
    rig_.dir.Write("run/job/.train.log.Xq3", rig_.dir.Read(kLog));
    rig_.Rename("run/job/.train.log.Xq3", kLog);
  }

  void VanishAndReturn() {
    rig_.Rename("run/job", "elsewhere");
    if (rig_.ingester && Chance(2)) rig_.Wait().IgnoreError();
    rig_.Rename("elsewhere", "run/job");
  }

  void Start() {
    if (!rig_.ingester) rig_.Start();
  }

  void Stop() {
    Observe();
    rig_.Stop();
    rig_.disk->FailAt(0, FaultyFileSystem::Fault::kError);
  }

  void Crash() {
    Observe();
    rig_.Crash(static_cast<FaultyFileSystem::Survivors>(random_() % 3), random_());
  }

  void InjectFault() {
    if (rig_.ingester)
      rig_.disk->FailAt(1 + random_() % 20, FaultyFileSystem::Fault(random_() % 2));
  }

  // An id that a client has seen never changes.
  void Observe() {
    if (!rig_.store) return;
    for (SeenSlice slice : rig_.Slices()) {
      slice.open = false;
      ASSERT_TRUE(seen_.try_emplace(slice.step, slice).first->second == slice)
          << "step " << slice.step << " after " << story_;
    }
  }

  std::mt19937 random_;
  IngestRig rig_;
  std::string story_;
  std::string banner_;
  bool counts_up_ = false;
  bool known_ = false;
  int rotations_ = 0;
  std::vector<std::string> rotated_;  // Oldest first.
  std::string unwritten_;

  // The model.
  std::map<int, bool> steps_;  // Whether each is closed.
  std::vector<int> open_;
  size_t runs_ = 1;
  std::map<int, SeenSlice> seen_;
};

TEST(LogHistoryTest, EveryLineCountsOnce) {
  const int histories = 100 * Effort();
  const int first = GTEST_FLAG_GET(random_seed);
  for (int seed = first; seed < first + histories && !HasFailure(); ++seed) {
    SCOPED_TRACE(absl::StrCat("--gtest_random_seed=", seed));
    LogHistory history(seed);
    for (int step = 0; step < 30 && !HasFailure(); ++step) history.Step();
    if (!HasFailure()) history.Check();
  }
  std::cout << histories << " histories\n";
}

}  // namespace
}  // namespace tracectl
