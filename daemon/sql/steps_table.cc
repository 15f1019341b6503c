#include <algorithm>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "daemon/analysis/collect/step_measures.h"
#include "daemon/analysis/collect/tallier.h"
#include "daemon/sql/conditions.h"
#include "daemon/sql/schema.h"
#include "daemon/sql/store_scans.h"

namespace tracectl {
namespace {

class StepCursor final : public RowCursor {
 public:
  StepCursor(StoreView* view, const v1::TableScan& scan)
      : view_(view), scan_(scan), later_workers_(view->workers()) {}

  bool Next() override {
    const TimeRange range = view_->selection().range();
    while (!unread_.empty() || EnterNextWorker()) {
      step_ = &unread_.front();
      unread_ = unread_.subspan(1);
      if (HasEnded(*steps_, *step_) && range.Contains(step_->start_ns())) return true;
    }
    return false;
  }

  Datum Get(TableColumn column) override {
    const v1::Worker& worker = worker_->worker;
    switch (column) {
      case v1::TableScan::COLUMN_RUN:
        return Datum::LastingText(worker.run());
      case v1::TableScan::COLUMN_HOST:
        return Datum::LastingText(worker.host());
      case v1::TableScan::COLUMN_RANK:
        return worker.has_rank() ? Datum::Integer(worker.rank()) : Datum();
      case v1::TableScan::COLUMN_FROM_LOG:
        return Datum::Integer(worker_->from_log ? 1 : 0);
      case v1::TableScan::COLUMN_SOURCE:
        return Datum::LastingText(worker_->source->info.path);
      case v1::TableScan::COLUMN_STEP:
        return Datum::Integer(step_->number);
      case v1::TableScan::COLUMN_ATTEMPT: {
        const auto own = scan_.attempts().find(worker.key());
        return Datum::Integer(own == scan_.attempts().end() ? 1 : AttemptOf(&own->second, step_));
      }
      case v1::TableScan::COLUMN_START_NS:
        return Datum::Integer(step_->start_ns());
      case v1::TableScan::COLUMN_END_NS:
        return Datum::Integer(step_->end_ns);
      case v1::TableScan::COLUMN_DUR_NS:
        return Datum::Integer(LengthOfStep(*worker_, *step_));
      case v1::TableScan::COLUMN_GPU_NS:
        return Datum::Integer(
            WorkOfStep(*worker_, *step_, view_->measures().FlowsOf(*worker_->source)));
      case v1::TableScan::COLUMN_ID: {
        const auto& [strip, row] = step_->anchor;
        return IdDatum(*strip.source, {strip.entry->track, row.start_ns, row.ordinal}, &buffer_);
      }
      default:
        return {};
    }
  }

 private:
  bool EnterNextWorker() {
    const auto get = [this](TableColumn column) { return Get(column); };
    while (unread_.empty() && !later_workers_.empty()) {
      worker_ = &later_workers_.front();
      later_workers_ = later_workers_.subspan(1);
      if (!PassesConditions(scan_, IsOfTrack, get)) continue;
      if (view_->cancellation().requested()) return false;
      steps_ = view_->StepsOf(*worker_);
      const TimeRange starts = BoundsOf(scan_, v1::TableScan::COLUMN_START_NS);
      const TimeRange ends = BoundsOf(scan_, v1::TableScan::COLUMN_END_NS);
      const auto first = std::ranges::partition_point(
          *steps_, [&](const Step& step) { return step.start_ns() < starts.begin_ns; });
      unread_ = {first, std::ranges::lower_bound(first, steps_->end(),
                                                 std::min(starts.end_ns, ends.end_ns), {},
                                                 &Step::start_ns)};
    }
    return !unread_.empty();
  }

  StoreView* const view_;
  const v1::TableScan& scan_;
  std::span<const WorkerTracks> later_workers_;
  const WorkerTracks* worker_ = nullptr;
  std::shared_ptr<const std::vector<Step>> steps_;
  std::span<const Step> unread_;
  const Step* step_ = nullptr;
  std::string buffer_;
};

}  // namespace

std::unique_ptr<RowCursor> ScanSteps(StoreView* view, const v1::TableScan& scan) {
  return std::make_unique<StepCursor>(view, scan);
}

}  // namespace tracectl
