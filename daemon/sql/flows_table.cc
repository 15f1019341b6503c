#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "daemon/sql/conditions.h"
#include "daemon/sql/schema.h"
#include "daemon/sql/store_scans.h"

namespace tracectl {
namespace {

class FlowCursor final : public RowCursor {
 public:
  FlowCursor(StoreView* view, const v1::TableScan& scan) : view_(view) {
    const auto* from_ids = ValuesOf(scan, v1::TableScan::COLUMN_FROM_ID);
    const auto* ids = from_ids != nullptr ? from_ids : ValuesOf(scan, v1::TableScan::COLUMN_TO_ID);
    TimeRange starts = BoundsOf(scan, v1::TableScan::COLUMN_FROM_NS);
    if (from_ids == nullptr && (ids != nullptr || starts == TimeRange())) {
      end_ = FlowEnd::kTo;
      starts = BoundsOf(scan, v1::TableScan::COLUMN_TO_NS);
    }
    if (ids != nullptr) {
      for (const v1::SqlValue& id : *ids) AddPieceOf(id.text());
    } else {
      for (const Source* source : view->selection().sources()) AddPiecesOf(*source, scan, starts);
    }
  }

  bool Next() override {
    while (next_flow_ == flows_.size()) {
      if (next_piece_ == pieces_.size()) return false;
      if (next_piece_ > 0 && view_->cancellation().requested()) return false;
      Read(pieces_[next_piece_++]);
    }
    ++next_flow_;
    return true;
  }

  Datum Get(TableColumn column) override {
    const Piece& piece = pieces_[next_piece_ - 1];
    const Flow& flow = flows_[next_flow_ - 1];
    switch (column) {
      case v1::TableScan::COLUMN_FROM_NS:
        return Datum::Integer(flow.from.start_ns);
      case v1::TableScan::COLUMN_TO_NS:
        return Datum::Integer(flow.to.start_ns);
      case v1::TableScan::COLUMN_FROM_ID:
        return IdDatum(*piece.source, flow.from, &buffer_);
      case v1::TableScan::COLUMN_TO_ID:
        return IdDatum(*piece.source, flow.to, &buffer_);
      default:
        return IsOfLabel(column) ? StoreView::OfLabel(piece.segment->label(flow.label), column)
                                 : view_->OfTrack({piece.source, flow.from.track}, column);
    }
  }

 private:
  // The flows whose slice at `end_` starts in `starts`, and is the one with `ordinal` if that is
  // set.
  struct Piece {
    const Source* source;
    const Segment* segment;
    TimeRange starts;
    std::optional<uint64_t> ordinal;
  };

  void AddPieceOf(absl::string_view id) {
    const std::optional<FoundEvent> event = view_->FindById(id);
    if (!event) return;
    const auto& [strip, row] = *event;
    pieces_.push_back(
        {strip.source, strip.segment, {row.start_ns, SaturatingAdd(row.start_ns, 1)}, row.ordinal});
  }

  void AddPiecesOf(const Source& source, const v1::TableScan& scan, TimeRange starts) {
    const auto is_of_source = [](TableColumn column) {
      return column == v1::TableScan::COLUMN_RUN || column == v1::TableScan::COLUMN_SOURCE;
    };
    for (const auto& segment : source.segments) {
      const auto get = [&](TableColumn column) { return view_->OfTrack({&source, 0}, column); };
      if (segment->flows() == 0 || !PassesConditions(scan, is_of_source, get)) continue;
      for (const TimeRange piece : CutFlowsIntoPieces(source, starts, segment->flows())) {
        pieces_.push_back({&source, segment.get(), piece});
      }
    }
  }

  void Read(const Piece& piece) {
    flows_.clear();
    next_flow_ = 0;
    piece.segment->ForEachFlow(end_, piece.starts, [&](const Flow& flow) {
      const uint64_t ordinal = (end_ == FlowEnd::kFrom ? flow.from : flow.to).ordinal;
      if (piece.ordinal.value_or(ordinal) == ordinal &&
          flow.from.track < piece.source->layout->tracks.size() &&
          (IsSelected(*piece.source, flow.from) || IsSelected(*piece.source, flow.to))) {
        flows_.push_back(flow);
      }
      return true;
    });
  }

  bool IsSelected(const Source& source, const EventKey& key) const {
    const Selection& selection = view_->selection();
    if (key.start_ns >= selection.range().end_ns || !selection.Selects(source, key.track)) {
      return false;
    }
    if (!selection.FiltersEvents() && selection.range().Contains(key.start_ns)) return true;
    const std::optional<FoundEvent> event = FindEvent(source, key);
    return event && view_->strips().Selects(*event);
  }

  StoreView* const view_;
  FlowEnd end_ = FlowEnd::kFrom;
  std::vector<Piece> pieces_;
  size_t next_piece_ = 0;
  std::vector<Flow> flows_;
  size_t next_flow_ = 0;
  std::string buffer_;
};

}  // namespace

std::unique_ptr<RowCursor> ScanFlows(StoreView* view, const v1::TableScan& scan) {
  return std::make_unique<FlowCursor>(view, scan);
}

}  // namespace tracectl
