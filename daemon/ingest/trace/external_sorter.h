#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "daemon/ingest/trace/scratch_file.h"
#include "daemon/ingest/trace/trace_loader.h"
#include "util/cancellation.h"
#include "util/parallel.h"
#include "util/sort.h"
#include "util/status_macros.h"
#include "util/system/priority.h"

namespace tracectl {

// Records fall into this many partitions, which are sorted apart and can be read in parallel.
inline constexpr uint32_t kSortPartitions = 64;

// Calls `work` on all cores for each partition whose `size` is not 0, the largest first. Each call
// has diagnostics of its own, which end up in `diagnostics`.
inline absl::Status ForEachPartition(
    absl::FunctionRef<uint64_t(uint32_t partition)> size,
    absl::FunctionRef<absl::Status(uint32_t partition, Diagnostics&)> work,
    Diagnostics& diagnostics) {
  std::vector<uint32_t> partitions;
  for (uint32_t partition = 0; partition < kSortPartitions; ++partition) {
    if (size(partition) > 0) partitions.push_back(partition);
  }
  std::ranges::sort(partitions, std::greater(), size);
  std::vector<std::pair<absl::Status, Diagnostics>> results(partitions.size());
  ParallelFor(partitions.size(),
              [&](size_t i, int) { results[i].first = work(partitions[i], results[i].second); });
  for (const auto& [status, own] : results) {
    RETURN_IF_ERROR(status);
    diagnostics.Merge(own);
  }
  return absl::OkStatus();
}

// Sorts any number of plain records in a bounded heap: full runs are sorted and go to a scratch
// file, and reading merges them. `Order` has the type Record, and the functions Partition(record),
// which may be any number, and Before(a, b), a total order within a partition.
//
// Thread-safe. The first error loses records from then on, and is kept for Spill() and Finish().
template <typename Order>
class ExternalSorter {
 public:
  using Record = typename Order::Record;
  class Feeder;
  class Reader;

  explicit ExternalSorter(const TraceLoadOptions& options)
      : cancellation_(options.cancellation),
        run_records_(std::max<size_t>(1, options.run_bytes / sizeof(Record))),
        file_(options.scratch_dir) {}

  // Only copies, so it suits a serial section. The heap is bounded only if Spill() follows.
  void Add(std::span<const Record> records) {
    const absl::MutexLock lock(&mu_);
    while (!records.empty()) {
      const auto part = records.first(std::min(records.size(), run_records_ - filling_.size()));
      filling_.reserve(run_records_);
      filling_.insert(filling_.end(), part.begin(), part.end());
      records = records.subspan(part.size());
      if (filling_.size() == run_records_) full_.push_back(std::exchange(filling_, TakeSpare()));
    }
  }

  // Sorts and writes the runs that are full.
  absl::Status Spill() {
    const absl::MutexLock lock(&mu_);
    while (!full_.empty()) {
      std::vector<Record> records = std::move(full_.back());
      full_.pop_back();
      std::vector<Record> sorted = TakeSpare();
      mu_.Unlock();
      const Bounds bounds = Sort(records, sorted);
      const absl::StatusOr<uint64_t> offset = file_.Append(
          {reinterpret_cast<const char*>(sorted.data()), sorted.size() * sizeof(Record)});
      mu_.Lock();
      status_.Update(offset.status());
      if (offset.ok()) runs_.push_back({*offset, bounds});
      spare_.push_back(std::move(records));
      spare_.push_back(std::move(sorted));
    }
    return status_;
  }

  // Ends the adding. Only then may the records be counted and read.
  absl::Status Finish() {
    RETURN_IF_ERROR(Spill());
    const absl::MutexLock lock(&mu_);
    last_run_ = TakeSpare();
    last_bounds_ = Sort(std::exchange(filling_, {}), last_run_);
    spare_.clear();
    return status_;
  }

  uint64_t Count(uint32_t partition) const {
    uint64_t count = last_bounds_[partition + 1] - last_bounds_[partition];
    for (const Run& run : runs_) count += run.bounds[partition + 1] - run.bounds[partition];
    return count;
  }

 private:
  // Partition p of a run lies from record bounds[p] to bounds[p + 1].
  using Bounds = std::array<uint32_t, kSortPartitions + 1>;
  struct Run {
    uint64_t offset;
    Bounds bounds;
  };

  static Bounds Sort(const std::vector<Record>& records, std::vector<Record>& sorted) {
    Bounds bounds = {};
    for (const Record& record : records) ++bounds[Order::Partition(record) % kSortPartitions + 1];
    std::partial_sum(bounds.begin(), bounds.end(), bounds.begin());
    sorted.resize(records.size());
    Bounds next = bounds;
    for (const Record& record : records) {
      sorted[next[Order::Partition(record) % kSortPartitions]++] = record;
    }
    for (uint32_t p = 0; p < kSortPartitions; ++p) {
      GiveWayToUrgentWork();
      SortNearlySorted(std::span(sorted).subspan(bounds[p], bounds[p + 1] - bounds[p]),
                       [](const Record& a, const Record& b) { return Order::Before(a, b); });
    }
    return bounds;
  }

  // Fresh memory costs a page fault every few dozen records.
  std::vector<Record> TakeSpare() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mu_) {
    if (spare_.empty()) return {};
    std::vector<Record> spare = std::move(spare_.back());
    spare_.pop_back();
    spare.clear();
    return spare;
  }

  const Cancellation& cancellation_;
  const size_t run_records_;
  ScratchFile file_;
  absl::Mutex mu_;
  absl::Status status_ ABSL_GUARDED_BY(mu_);
  std::vector<Record> filling_ ABSL_GUARDED_BY(mu_);
  std::vector<std::vector<Record>> full_ ABSL_GUARDED_BY(mu_);
  std::vector<std::vector<Record>> spare_ ABSL_GUARDED_BY(mu_);
  // Written under the lock, and constant after Finish(). The last run stays in memory.
  std::vector<Run> runs_;
  std::vector<Record> last_run_;
  Bounds last_bounds_ = {};
};

// Adds one thread's records one by one. All are in the sorter once it is destroyed.
template <typename Order>
class ExternalSorter<Order>::Feeder {
 public:
  explicit Feeder(ExternalSorter& sorter) : sorter_(sorter) {}
  Feeder(const Feeder&) = delete;
  Feeder& operator=(const Feeder&) = delete;
  ~Feeder() { Flush(); }

  void Add(const Record& record) {
    records_.push_back(record);
    if (records_.size() == 2048) Flush();
  }

 private:
  void Flush() {
    sorter_.Add(records_);
    sorter_.Spill().IgnoreError();  // Finish() reports it.
    records_.clear();
  }

  ExternalSorter& sorter_;
  std::vector<Record> records_;
};

// Reads one partition in order. An error or the cancellation ends it early.
template <typename Order>
class ExternalSorter<Order>::Reader {
 public:
  Reader(const ExternalSorter& sorter, uint32_t partition)
      : sorter_(sorter),
        buffer_records_(
            std::clamp<size_t>(4 * sorter.run_records_ / (sorter.runs_.size() + 1), 64, 2048)),
        sources_(sorter.runs_.size() + 1) {
    for (size_t i = 0; i < sorter.runs_.size(); ++i) {
      const Run& run = sorter.runs_[i];
      sources_[i].offset = run.offset + run.bounds[partition] * sizeof(Record);
      sources_[i].unread = run.bounds[partition + 1] - run.bounds[partition];
    }
    sources_.back().next = sorter.last_run_.data() + sorter.last_bounds_[partition];
    sources_.back().end = sorter.last_run_.data() + sorter.last_bounds_[partition + 1];
    for (Source& source : sources_) {
      if (source.next != source.end || Refill(source)) waiting_.push_back(&source);
    }
    std::ranges::make_heap(waiting_, Later());
    TakeEarliest();
  }

  // Null at the end. Valid until Pop().
  const Record* Peek() const { return current_ == nullptr ? nullptr : current_->next; }

  // Runs seldom overlap much, so this mostly costs one comparison.
  void Pop() {
    if (++current_->next != current_->end || Refill(*current_)) {
      if (waiting_.empty() || !Later()(current_, waiting_.front())) return;
      waiting_.push_back(current_);
      std::ranges::push_heap(waiting_, Later());
    }
    TakeEarliest();
  }

  const absl::Status& status() const { return status_; }

 private:
  struct Source {
    const Record* next = nullptr;
    const Record* end = nullptr;
    uint64_t offset = 0;
    size_t unread = 0;
    std::vector<Record> buffer;
  };
  struct Later {
    bool operator()(const Source* a, const Source* b) const {
      return Order::Before(*b->next, *a->next);
    }
  };

  void TakeEarliest() {
    current_ = nullptr;
    if (waiting_.empty() || !status_.ok()) return;
    std::ranges::pop_heap(waiting_, Later());
    current_ = waiting_.back();
    waiting_.pop_back();
  }

  bool Refill(Source& source) {
    if (source.unread == 0) return false;
    source.buffer.resize(std::min(source.unread, buffer_records_));
    const size_t bytes = source.buffer.size() * sizeof(Record);
    status_.Update(sorter_.cancellation_.Check());
    status_.Update(
        sorter_.file_.Read(source.offset, {reinterpret_cast<char*>(source.buffer.data()), bytes}));
    source.offset += bytes;
    source.unread -= source.buffer.size();
    source.next = source.buffer.data();
    source.end = source.next + source.buffer.size();
    return status_.ok();
  }

  const ExternalSorter& sorter_;
  const size_t buffer_records_;
  std::vector<Source> sources_;
  Source* current_ = nullptr;
  std::vector<Source*> waiting_;  // A heap of the other sources that have records left.
  absl::Status status_;
};

}  // namespace tracectl
