#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "daemon/model/label_table.h"
#include "daemon/store/segment/segment.h"
#include "tracectl/v1/events.pb.h"

namespace tracectl {

// Numbers the labels of one viewport, whichever segments they come from, and lists them in it.
class ReplyLabels {
 public:
  explicit ReplyLabels(v1::ViewportResponse* response) : response_(response) {}

  uint32_t IndexOf(const Segment* segment, uint32_t label) {
    if (segment != segment_) Enter(segment);
    uint32_t& index = indexes_[std::min<size_t>(label, indexes_.size() - 1)];
    if (index == kUnseen) index = Add(segment->label(label));
    return index;
  }

 private:
  static constexpr uint32_t kUnseen = ~0U;

  void Enter(const Segment* segment);
  uint32_t Add(Label label);

  v1::ViewportResponse* const response_;
  absl::flat_hash_map<Label, uint32_t> by_text_;
  absl::flat_hash_map<const Segment*, std::vector<uint32_t>> by_segment_;
  const Segment* segment_ = nullptr;
  std::span<uint32_t> indexes_;
};

}  // namespace tracectl
