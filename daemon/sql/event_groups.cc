// SQLite groups rows by sorting them all, unless its table gives them in order. Where the keys are
// what tracks and labels share, the index knows every group and its size before any row is read.
// So the events are read in passes, each of which holds the rows of as many groups as fit a fixed
// amount of memory. The first group of a pass need not wait, and may be of any size.

#include <algorithm>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "absl/container/node_hash_map.h"
#include "daemon/sql/event_scan.h"
#include "daemon/sql/packed_rows.h"
#include "daemon/sql/schema.h"
#include "daemon/sql/sql_memory.h"
#include "daemon/sql/store_scans.h"

namespace tracectl {
namespace {

// A pass plans for half, since strings grow by doubling.
constexpr int64_t kPassBytes = 128 << 20;
constexpr uint64_t kRowsPerHandOver = 4096;

using GroupKey = absl::InlinedVector<Datum, 2>;

struct EventGroup {
  const GroupKey* key = nullptr;
  size_t place = 0;  // In the order.
  uint64_t most_rows = 0;
  uint64_t held_rows = 0;
  std::string held;  // Packed, without the key.
};

// The groups that some strips have events of.
class EventGroups {
 public:
  EventGroups(StoreView* view, const v1::TableScan& scan, const EventTest& test)
      : view_(view), order_(scan.order()) {
    for (const auto& [strip, labels] : test.strips()) {
      if (view->cancellation().requested()) return;
      Enter(*strip);
      for (const auto [label, count] : strip->strip().label_counts()) {
        if (label >= slots_.size()) continue;
        GroupOf(label).most_rows += labels == nullptr || (*labels)[label] != 0 ? count : 0;
      }
    }
    for (auto& [key, group] : groups_) sorted_.push_back(&group);
    std::ranges::sort(sorted_, [&](const EventGroup* a, const EventGroup* b) {
      const auto [in_a, in_b] = std::ranges::mismatch(*a->key, *b->key);
      return in_a != a->key->end() &&
             (*in_a < *in_b) != order_[in_a - a->key->begin()].descending();
    });
    for (size_t place = 0; place < sorted_.size(); ++place) sorted_[place]->place = place;
  }

  size_t size() const { return sorted_.size(); }
  EventGroup& operator[](size_t place) { return *sorted_[place]; }

  // Chooses the strip whose labels Find() takes.
  void Enter(const SelectedStrip& strip) {
    if (std::exchange(strip_, &strip) == &strip) return;
    track_ = &strip.track();
    std::vector<Slot>& slots = slots_by_segment_[strip.segment];
    slots.resize(strip.segment->label_count());
    slots_ = slots;
  }

  // Null unless the label's group is among [begin, end).
  EventGroup* Find(uint32_t label, size_t begin, size_t end) {
    if (label >= slots_.size()) return nullptr;
    EventGroup& group = GroupOf(label);
    return group.place - begin < end - begin ? &group : nullptr;
  }

 private:
  // Remembers the group of a label, for as long as the track stays.
  struct Slot {
    const Track* track = nullptr;
    EventGroup* group = nullptr;
  };

  EventGroup& GroupOf(uint32_t label) {
    Slot& slot = slots_[label];
    if (slot.track != track_) [[unlikely]] {
      slot = {track_, LookUp(strip_->segment->label(label))};
    }
    return *slot.group;
  }

  EventGroup* LookUp(const Label& label) {
    GroupKey key;
    for (const v1::TableScan::Order& by : order_) {
      key.push_back(IsOfLabel(by.column())
                        ? StoreView::OfLabel(label, by.column())
                        : view_->OfTrack({strip_->source, strip_->entry->track}, by.column()));
    }
    auto& [kept_key, group] = *groups_.try_emplace(std::move(key)).first;
    group.key = &kept_key;
    return &group;
  }

  StoreView* const view_;
  const google::protobuf::RepeatedPtrField<v1::TableScan::Order>& order_;
  absl::node_hash_map<GroupKey, EventGroup> groups_;
  std::vector<EventGroup*> sorted_;
  absl::flat_hash_map<const Segment*, std::vector<Slot>> slots_by_segment_;
  const SelectedStrip* strip_ = nullptr;
  const Track* track_ = nullptr;
  std::span<Slot> slots_;
};

class EventsByGroup final : public RowCursor {
 public:
  EventsByGroup(StoreView* view, const v1::TableScan& scan)
      : view_(view), scan_(scan), test_(view, scan), groups_(view, scan, test_), event_(view) {
    for (const int column : scan.columns()) {
      if (std::ranges::count(scan.order(), column, &v1::TableScan::Order::column) == 0) {
        held_columns_.push_back(column);
      }
    }
    bytes_per_row_ = 4.0 * held_columns_.size();
  }

  bool Next() override {
    while (ready_rows_ == 0) {
      if (!MakeRowsReady()) return false;
    }
    --ready_rows_;
    return row_.Read(held_columns_, packer_.texts(), &unread_);
  }

  Datum Get(TableColumn column) override { return row_[column]; }

 private:
  struct PlacedEvent final : EventCursor {
    explicit PlacedEvent(StoreView* view) : EventCursor(view) {}
    bool Next() override { return false; }
  };

  bool MakeRowsReady() {
    if (next_ == groups_.size()) return false;
    if (next_ == end_) BeginPass();
    EventGroup& group = groups_[next_];
    while (blocks_ && group.held_rows < kRowsPerHandOver) ReadBlock();
    if (view_->cancellation().requested()) return false;
    for (int i = 0; i < scan_.order_size(); ++i) row_[scan_.order(i).column()] = (*group.key)[i];
    ready_rows_ = group.held_rows;
    unread_ = ready_ = Take(group);
    if (!blocks_) ++next_;
    return true;
  }

  void BeginPass() {
    if (planned_rows_ > 0) bytes_per_row_ = 1.0 * packed_bytes_ / planned_rows_;
    packed_bytes_ = 0;
    planned_rows_ = groups_[end_++].most_rows;
    for (double bytes = 0; end_ < groups_.size(); planned_rows_ += groups_[end_++].most_rows) {
      bytes += bytes_per_row_ * groups_[end_].most_rows;
      if (2 * bytes > kPassBytes) break;
    }
    std::vector<EventTest::Candidate> strips = test_.strips();
    std::erase_if(strips, [&](const EventTest::Candidate& candidate) {
      groups_.Enter(*candidate.strip);
      return std::ranges::none_of(candidate.strip->strip().label_counts(), [&](LabelCount count) {
        return groups_.Find(count.label, next_, end_) != nullptr;
      });
    });
    blocks_.emplace(view_, scan_, test_, std::move(strips));
  }

  void ReadBlock() {
    const std::span<const Row> rows = blocks_->Next();
    if (rows.empty()) return blocks_.reset();
    groups_.Enter(blocks_->strip());
    for (const Row& row : rows) {
      EventGroup* group = groups_.Find(row.label, next_, end_);
      if (group == nullptr) continue;
      held_bytes_ -= group->held.capacity();
      event_.MoveTo(blocks_->strip(), row);
      packer_.Append(event_, held_columns_, &group->held);
      held_bytes_ += group->held.capacity();
      ++group->held_rows;
    }
    // What does not fit after all is left to the next pass.
    while (end_ > next_ + 1 && held_bytes_ > memory_.bytes() &&
           (held_bytes_ > kPassBytes || !memory_.Resize(held_bytes_))) {
      Take(groups_[--end_]);
    }
  }

  std::string Take(EventGroup& group) {
    std::string held;
    held.swap(group.held);
    held_bytes_ -= held.capacity() - group.held.capacity();
    packed_bytes_ += held.size();
    group.held_rows = 0;
    return held;
  }

  StoreView* const view_;
  const v1::TableScan& scan_;
  const EventTest test_;
  EventGroups groups_;
  std::vector<int> held_columns_;

  // This pass has the groups [next_, end_) left.
  size_t next_ = 0;
  size_t end_ = 0;
  std::optional<EventBlocks> blocks_;  // Unset once it has read all.
  PlacedEvent event_;
  RowPacker packer_;
  int64_t held_bytes_ = 0;
  SqlMemoryShare memory_;
  // One pass's rows tell how many groups the next can take.
  uint64_t planned_rows_ = 0;
  uint64_t packed_bytes_ = 0;
  double bytes_per_row_ = 0;

  std::string ready_;
  absl::string_view unread_;
  uint64_t ready_rows_ = 0;
  UnpackedRow row_;
};

}  // namespace

std::unique_ptr<RowCursor> ScanEventsByGroup(StoreView* view, const v1::TableScan& scan) {
  return std::make_unique<EventsByGroup>(view, scan);
}

}  // namespace tracectl
