#include "daemon/log_tools/parallel_scan.h"

#include <algorithm>
#include <memory>
#include <string>
#include <thread>
#include <vector>

#include "absl/synchronization/mutex.h"
#include "daemon/formats/log/log_limits.h"
#include "daemon/formats/log/scan/line_cutter.h"
#include "util/parallel.h"
#include "util/status_macros.h"

namespace tracectl {
namespace {

constexpr size_t kLogBlockBytes = 256 << 10;
// Applying is a third of the work and is serial, so more would only wait.
constexpr int kMaxScanWorkers = 6;

struct Block {
  std::unique_ptr<char[]> buffer;
  std::vector<LinePiece> pieces;  // Point into `buffer`.
  std::vector<LineScanner> scanners;
  bool scanned = false;
};

// Each thread does whichever step is due, applying first, so none sleeps until its turn.
class ScanPipeline {
 public:
  ScanPipeline(NamedLog& log, const CompiledRules& rules, bool keep_all, BlockHandlers handlers)
      : log_(log), rules_(rules), keep_all_(keep_all), handlers_(handlers) {}

  absl::Status Run() {
    // One more than there are cores, for the time that delivering waits for the client.
    std::vector<std::jthread> threads(workers_);
    for (std::jthread& thread : threads) thread = std::jthread([this] { Work(); });
    Work();
    threads.clear();
    const absl::MutexLock lock(&mu_);
    return status_;
  }

 private:
  // A step that takes one block at a time.
  struct Stage {
    size_t next = 0;
    bool busy = false;
  };

  bool Done() const ABSL_SHARED_LOCKS_REQUIRED(mu_) {
    return !status_.ok() || (ended_ && delivering_.next == reading_.next);
  }
  bool MayDeliver() const ABSL_SHARED_LOCKS_REQUIRED(mu_) {
    return !delivering_.busy && delivering_.next < applying_.next;
  }
  bool MayApply() const ABSL_SHARED_LOCKS_REQUIRED(mu_) {
    return !applying_.busy && blocks_[applying_.next % blocks_.size()].scanned;
  }
  bool MayRead() const ABSL_SHARED_LOCKS_REQUIRED(mu_) {
    return !reading_.busy && !ended_ && reading_.next - delivering_.next < blocks_.size();
  }
  bool MayGoOn() const ABSL_SHARED_LOCKS_REQUIRED(mu_) {
    return Done() || MayDeliver() || MayApply() || MayRead();
  }

  void Work() {
    const absl::MutexLock lock(&mu_);
    while (true) {
      mu_.Await(absl::Condition(this, &ScanPipeline::MayGoOn));
      if (Done()) return;
      if (MayApply()) {
        blocks_[Advance(applying_, [this](size_t slot) { return Apply(slot); })].scanned = false;
      } else if (MayDeliver()) {
        Advance(delivering_, handlers_.deliver);
      } else {
        ReadAndScan();
      }
    }
  }

  // Runs `step` outside the lock, and returns the slot that it was for.
  size_t Advance(Stage& stage, absl::FunctionRef<absl::Status(size_t)> step)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mu_) {
    const size_t slot = stage.next % blocks_.size();
    stage.busy = true;
    mu_.Unlock();
    const absl::Status status = step(slot);
    mu_.Lock();
    stage = {.next = stage.next + 1};
    status_.Update(status);
    return slot;
  }

  void ReadAndScan() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mu_) {
    bool last = false;
    Block& block =
        blocks_[Advance(reading_, [&](size_t slot) { return Read(blocks_[slot], &last); })];
    ended_ = last;
    if (!status_.ok()) return;
    mu_.Unlock();
    block.scanners.resize(std::max(block.scanners.size(), block.pieces.size()));
    for (size_t i = 0; i < block.pieces.size(); ++i) {
      block.scanners[i].Scan(rules_, block.pieces[i], keep_all_);
    }
    mu_.Lock();
    block.scanned = true;
  }

  absl::Status Read(Block& block, bool* last) {
    if (!block.buffer) {
      block.buffer = std::make_unique_for_overwrite<char[]>(kMaxLogLineBytes + kLogBlockBytes);
    }
    char* fresh = std::ranges::copy(line_start_, block.buffer.get()).out;
    ASSIGN_OR_RETURN(const size_t length, log_.Read({fresh, kLogBlockBytes}));
    *last = length < kLogBlockBytes;
    absl::string_view bytes(block.buffer.get(), line_start_.size() + length);
    block.pieces.clear();
    while (const auto piece = cutter_.Next(&bytes, *last)) block.pieces.push_back(*piece);
    line_start_ = std::string(bytes);
    return absl::OkStatus();
  }

  absl::Status Apply(size_t slot) {
    const Block& block = blocks_[slot];
    handlers_.apply(std::span(block.scanners).first(block.pieces.size()), slot);
    return absl::OkStatus();
  }

  NamedLog& log_;
  const CompiledRules& rules_;
  const bool keep_all_;
  const BlockHandlers handlers_;
  const size_t workers_ = std::min(WorkerCount(), kMaxScanWorkers);
  std::vector<Block> blocks_{std::min(2 * workers_ + 4, kMaxScanSlots)};

  // Owned by the thread that is reading.
  LineCutter cutter_;
  std::string line_start_;

  absl::Mutex mu_;
  Stage reading_ ABSL_GUARDED_BY(mu_);
  Stage applying_ ABSL_GUARDED_BY(mu_);
  Stage delivering_ ABSL_GUARDED_BY(mu_);
  bool ended_ ABSL_GUARDED_BY(mu_) = false;
  absl::Status status_ ABSL_GUARDED_BY(mu_);
};

}  // namespace

absl::Status ScanInParallel(NamedLog& log, const CompiledRules& rules, bool keep_all,
                            BlockHandlers handlers) {
  return ScanPipeline(log, rules, keep_all, handlers).Run();
}

}  // namespace tracectl
