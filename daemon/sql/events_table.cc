#include <optional>
#include <span>
#include <vector>

#include "daemon/index/row_merger.h"
#include "daemon/sql/conditions.h"
#include "daemon/sql/event_scan.h"
#include "daemon/sql/store_scans.h"

namespace tracectl {
namespace {

class EventsByTrack final : public EventCursor {
 public:
  EventsByTrack(StoreView* view, const v1::TableScan& scan)
      : EventCursor(view), test_(view, scan), blocks_(view, scan, test_, test_.strips()) {}

  bool Next() override {
    if (rows_.empty()) rows_ = blocks_.Next();
    if (rows_.empty()) return false;
    MoveTo(blocks_.strip(), rows_.front());
    rows_ = rows_.subspan(1);
    return true;
  }

 private:
  const EventTest test_;
  EventBlocks blocks_;
  std::span<const Row> rows_;
};

class EventsByStart final : public EventCursor {
 public:
  EventsByStart(StoreView* view, const v1::TableScan& scan)
      : EventCursor(view),
        test_(view, scan),
        merger_(
            Inputs(), test_.range(),
            [this](size_t input, std::span<Row> rows) {
              return test_.Keep(test_.strips()[input], rows);
            },
            view->cancellation()) {}

  bool Next() override {
    if (!merger_.Next()) return false;
    MoveTo(*test_.strips()[merger_.input()].strip, merger_.row());
    return true;
  }

 private:
  std::vector<RowMerger::Input> Inputs() const {
    std::vector<RowMerger::Input> inputs;
    inputs.reserve(test_.strips().size());
    for (const auto& [strip, labels] : test_.strips()) {
      inputs.push_back({strip->strip(), strip->source->info.id});
    }
    return inputs;
  }

  const EventTest test_;
  RowMerger merger_;
};

class EventsById final : public EventCursor {
 public:
  EventsById(StoreView* view, const google::protobuf::RepeatedPtrField<v1::SqlValue>& ids)
      : EventCursor(view), view_(*view), ids_(ids) {}

  bool Next() override {
    while (next_ < ids_.size()) {
      event_ = view_.FindById(ids_[next_++].text());
      if (!event_ || !view_.strips().Selects(*event_)) continue;
      MoveTo(event_->strip, event_->row);
      return true;
    }
    return false;
  }

 private:
  const StoreView& view_;
  const google::protobuf::RepeatedPtrField<v1::SqlValue>& ids_;
  int next_ = 0;
  std::optional<FoundEvent> event_;
};

}  // namespace

std::unique_ptr<RowCursor> ScanEvents(StoreView* view, const v1::TableScan& scan) {
  if (scan.order().empty()) {
    const auto* ids = ValuesOf(scan, v1::TableScan::COLUMN_ID);
    if (ids != nullptr) return std::make_unique<EventsById>(view, *ids);
    return std::make_unique<EventsByTrack>(view, scan);
  }
  if (scan.order(0).column() != v1::TableScan::COLUMN_START_NS) {
    return ScanEventsByGroup(view, scan);
  }
  return std::make_unique<EventsByStart>(view, scan);
}

}  // namespace tracectl
