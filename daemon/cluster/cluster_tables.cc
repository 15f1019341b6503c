#include "daemon/cluster/cluster_tables.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "daemon/sql/join_cache.h"
#include "daemon/sql/sent_rows.h"

namespace tracectl {
namespace {

class ClusterTables final : public Tables {
 public:
  ClusterTables(Nodes* nodes, StartScan start, Gaps gaps, const Cancellation& cancellation)
      : nodes_(nodes),
        start_(std::move(start)),
        gaps_(std::move(gaps)),
        cancellation_(cancellation) {}

  std::unique_ptr<RowCursor> Scan(const v1::TableScan& scan) override {
    const auto calls = std::make_shared<FanOut<v1::TableRows>>(
        nodes_, "/tracectl.v1.SqlService/ScanTable", cancellation_);
    start_(WithoutLongLists(scan), calls.get());
    std::vector<SentBatches> batches;
    for (size_t node = 0; node < nodes_->size(); ++node) {
      if (!calls->running(node)) continue;
      batches.emplace_back([this, calls, node] { return NextBatch(*calls, node); });
    }
    return MergeSentRows(scan, std::move(batches), &status_);
  }

  absl::Status status() const override { return status_; }
  void ReportGaps(Gaps* gaps) const override { gaps->MergeFrom(gaps_); }

 private:
  // They would not fit a request.
  static v1::TableScan WithoutLongLists(v1::TableScan scan) {
    constexpr size_t kMostListBytes = 500'000;
    for (v1::TableScan::Condition& condition : *scan.mutable_conditions()) {
      if (condition.ByteSizeLong() > kMostListBytes) condition.clear_test();
    }
    return scan;
  }

  std::unique_ptr<v1::TableRows> NextBatch(FanOut<v1::TableRows>& calls, size_t node) {
    std::unique_ptr<v1::TableRows> batch = calls.Next(node);
    Gaps gaps;
    if (batch == nullptr) status_.Update(calls.Outcome(node, &gaps));
    for (const v1::Gap& gap : batch == nullptr ? gaps : batch->gaps()) {
      // A join meets the same gap in scan after scan.
      const auto is_same = [&](const v1::Gap& known) {
        return known.peer() == gap.peer() && known.message() == gap.message();
      };
      if (std::ranges::none_of(gaps_, is_same)) *gaps_.Add() = gap;
    }
    return batch;
  }

  Nodes* const nodes_;
  const StartScan start_;
  Gaps gaps_;
  const Cancellation& cancellation_;
  absl::Status status_;
};

}  // namespace

std::unique_ptr<Tables> OpenClusterTables(Nodes* nodes, StartScan start, Gaps gaps,
                                          const Cancellation& cancellation) {
  // About as many round trips as take the time of fetching a table of a million rows.
  constexpr int kLookUpsBeforeFetching = 200;
  return WithJoinCache(
      std::make_unique<ClusterTables>(nodes, std::move(start), std::move(gaps), cancellation),
      kLookUpsBeforeFetching);
}

}  // namespace tracectl
