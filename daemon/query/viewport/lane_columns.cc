#include "daemon/query/viewport/lane_columns.h"

#include <bit>
#include <utility>

#include "util/compact_integers.h"

namespace tracectl {

void LaneColumnWriter::Write(EventKind kind, std::span<const Bucket> items,
                             v1::ViewportLane* lane) {
  for (auto* column : {&start_deltas_ns_, &counts_, &label_indexes_, &durs_ns_}) {
    column->resize(items.size());
  }
  uint64_t previous_ns = begin_ns_;
  for (size_t i = 0; i < items.size(); ++i) {
    start_deltas_ns_[i] = items[i].start_ns - std::exchange(previous_ns, items[i].start_ns);
    counts_[i] = items[i].count;
    label_indexes_[i] = items[i].label;
    durs_ns_[i] = items[i].payload;
  }
  if (kind != EventKind::kSlice) durs_ns_.clear();

  if (compact_) {
    v1::CompactColumns& columns = *lane->mutable_compact();
    columns.set_items(items.size());
    EncodeCompactIntegers(start_deltas_ns_, columns.mutable_start_deltas_ns());
    EncodeCompactIntegers(counts_, columns.mutable_counts());
    EncodeCompactIntegers(label_indexes_, columns.mutable_label_indexes());
    EncodeCompactIntegers(durs_ns_, columns.mutable_durs_ns());
  } else {
    lane->mutable_start_deltas_ns()->Add(start_deltas_ns_.begin(), start_deltas_ns_.end());
    lane->mutable_counts()->Add(counts_.begin(), counts_.end());
    lane->mutable_label_indexes()->Add(label_indexes_.begin(), label_indexes_.end());
    lane->mutable_durs_ns()->Add(durs_ns_.begin(), durs_ns_.end());
  }
  if (kind != EventKind::kCounter) return;
  for (const Bucket& item : items) {
    lane->add_values(std::bit_cast<double>(item.payload));
    lane->add_minimums(item.minimum);
    lane->add_maximums(item.maximum);
  }
}

void ShiftLabels(uint32_t first_label, v1::ViewportLane* lane) {
  for (uint32_t& index : *lane->mutable_label_indexes()) index += first_label;
  if (lane->has_compact()) {
    lane->mutable_compact()->set_first_label(lane->compact().first_label() + first_label);
  }
}

}  // namespace tracectl
