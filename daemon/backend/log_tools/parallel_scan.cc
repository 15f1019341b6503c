#include "daemon/backend/log_tools/parallel_scan.h"

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "absl/synchronization/mutex.h"
#include "daemon/formats/log/line_cutter.h"
#include "daemon/formats/log/log_limits.h"
#include "util/parallel.h"

namespace tracectl {
namespace {

constexpr size_t kLogBlockBytes = 512 << 10;
// Applying is a third of the work and is serial, so more would only wait.
constexpr int kMaxScanWorkers = 6;

// Hands out the blocks of a log, cut at the ends of lines. Thread-safe.
class BlockSource {
 public:
  explicit BlockSource(NamedLog& log) : log_(log) {}

  // Fills `pieces`, which point into `buffer`, and returns the block's number.
  std::optional<uint32_t> Next(char* buffer, std::vector<LinePiece>* pieces) {
    const absl::MutexLock lock(&mutex_);
    if (ended_ || !status_.ok()) return std::nullopt;
    char* fresh = std::ranges::copy(line_start_, buffer).out;
    const absl::StatusOr<size_t> length = log_.Read({fresh, kLogBlockBytes});
    status_ = length.status();
    if (!length.ok()) return std::nullopt;
    ended_ = *length < kLogBlockBytes;
    absl::string_view bytes(buffer, line_start_.size() + *length);
    pieces->clear();
    while (const auto piece = cutter_.Next(&bytes, ended_)) pieces->push_back(*piece);
    line_start_ = std::string(bytes);
    return blocks_++;
  }

  void Update(const absl::Status& status) {
    if (status.ok()) return;
    const absl::MutexLock lock(&mutex_);
    status_.Update(status);
  }

  absl::Status status() {
    const absl::MutexLock lock(&mutex_);
    return status_;
  }

 private:
  absl::Mutex mutex_;
  NamedLog& log_ ABSL_GUARDED_BY(mutex_);
  LineCutter cutter_ ABSL_GUARDED_BY(mutex_);
  std::string line_start_ ABSL_GUARDED_BY(mutex_);
  uint32_t blocks_ ABSL_GUARDED_BY(mutex_) = 0;
  bool ended_ ABSL_GUARDED_BY(mutex_) = false;
  absl::Status status_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace

absl::Status ScanInParallel(NamedLog& log, const CompiledRules& rules, bool keep_all,
                            absl::FunctionRef<BlockDelivery(std::span<const LineScanner>)> apply) {
  BlockSource source(log);
  Turnstile applying;
  Turnstile delivering;
  const auto work = [&] {
    const auto buffer = std::make_unique_for_overwrite<char[]>(kMaxLogLineBytes + kLogBlockBytes);
    std::vector<LinePiece> pieces;
    std::vector<LineScanner> scanners;
    while (const std::optional<uint32_t> block = source.Next(buffer.get(), &pieces)) {
      scanners.resize(std::max(scanners.size(), pieces.size()));
      for (size_t i = 0; i < pieces.size(); ++i) scanners[i].Scan(rules, pieces[i], keep_all);
      BlockDelivery deliver;
      applying.Pass(*block, [&] { deliver = apply(std::span(scanners).first(pieces.size())); });
      delivering.Pass(*block, [&] { source.Update(deliver()); });
    }
  };
  // Two more than there are cores, which then stay busy while one thread waits for its turn and
  // another for the client.
  std::vector<std::jthread> threads(std::min(WorkerCount(), kMaxScanWorkers) + 2);
  for (std::jthread& thread : threads) thread = std::jthread(work);
  threads.clear();
  return source.status();
}

}  // namespace tracectl
