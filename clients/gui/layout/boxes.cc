#include "clients/gui/layout/boxes.h"

#include <algorithm>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

namespace tracectl::gui {
namespace {

// An open slice is the longest of all.
uint64_t Length(const Box& box) { return static_cast<uint64_t>(box.item->dur_ns); }

Box BoxOf(const Item& item, const Strip& strip, const LaneContent& lane, const TimeAxis& axis) {
  const int64_t end_ns =
      item.dur_ns == kStillOpen ? lane.end_ns : lane.OnAxis(item.start_ns + item.dur_ns);
  Box box{.left = axis.Column(lane.OnAxis(item.start_ns)),
          .right = axis.Column(end_ns),
          .count = item.count,
          .item = &item,
          .name = &(*strip.names)[item.name],
          .node = lane.node};
  box.tiny = box.right - box.left <= 1;
  if (item.count > 1) {
    // The others start somewhere in its bucket.
    const int64_t bucket_start_ns = lane.OnAxis(item.start_ns & -strip.bucket_ns);
    if (box.tiny) box.left = axis.Column(bucket_start_ns);
    box.right = std::max(box.right, axis.Column(AddTime(bucket_start_ns, strip.bucket_ns)));
  }
  box.right = std::max(box.right, box.left + 1);
  return box;
}

void AppendBox(Box box, std::vector<Box>* boxes) {
  if (!boxes->empty()) {
    Box& last = boxes->back();
    box.left = std::max(box.left, last.right);
    if (box.left >= box.right) {
      const uint32_t count = last.count + box.count;
      if (Length(box) > Length(last)) {
        last.item = box.item;
        last.name = box.name;
      }
      last.count = count;
      return;
    }
  }
  boxes->push_back(box);
}

bool Covers(const Box& box, const Box& other) {
  if (other.item->dur_ns == kStillOpen) {
    return box.item->dur_ns != kStillOpen || box.item->start_ns > other.item->start_ns;
  }
  if (box.item->dur_ns == kStillOpen) return false;
  if (box.tiny != other.tiny) return other.tiny;
  return box.tiny ? Length(box) > Length(other) : Length(box) < Length(other);
}

}  // namespace

void LayOutBoxes(const LaneContent& lane, const TimeAxis& axis, std::vector<Box>* boxes) {
  boxes->clear();
  int64_t last_start_ns = std::numeric_limits<int64_t>::min();
  for (const StripPart& part : lane.parts) {
    for (const Item& item : part.items) {
      if (item.start_ns <= last_start_ns) continue;
      last_start_ns = item.start_ns;
      const Box box = BoxOf(item, *part.strip, lane, axis);
      if (box.right > 0 && box.left < axis.columns()) AppendBox(box, boxes);
    }
  }
}

void OverlayBoxes(std::span<const LaneContent> lanes, const TimeAxis& axis,
                  std::vector<Box>* boxes) {
  std::vector<std::vector<Box>> layers(lanes.size());
  std::vector<const Box*> winners(axis.columns());
  for (size_t i = 0; i < lanes.size(); ++i) {
    LayOutBoxes(lanes[i], axis, &layers[i]);
    for (const Box& box : layers[i]) {
      const int end = std::min(box.right, axis.columns());
      for (int column = std::max(box.left, 0); column < end; ++column) {
        if (winners[column] == nullptr || Covers(box, *winners[column])) winners[column] = &box;
      }
    }
  }
  boxes->clear();
  for (int column = 0; column < axis.columns(); ++column) {
    if (winners[column] == nullptr) continue;
    if (column == 0 || winners[column] != winners[column - 1]) {
      boxes->emplace_back(*winners[column]).left = column;
    }
    boxes->back().right = column + 1;
  }
}

const Box* BoxAt(std::span<const Box> boxes, int column, int slack) {
  const auto after = std::ranges::upper_bound(boxes, column, {}, &Box::right);
  const int to_after = after == boxes.end() ? slack + 1 : after->left - column;
  const int to_before = after == boxes.begin() ? slack + 1 : column - (after - 1)->right + 1;
  if (std::min(to_after, to_before) > slack) return nullptr;
  return to_after <= to_before ? &*after : &*(after - 1);
}

}  // namespace tracectl::gui
