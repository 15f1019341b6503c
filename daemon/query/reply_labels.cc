#include "daemon/query/reply_labels.h"

#include "daemon/query/describe.h"
#include "util/text/utf8.h"

namespace tracectl {

void ReplyLabels::Enter(const Segment* segment) {
  std::vector<uint32_t>& indexes = by_segment_[segment];
  indexes.resize(segment->label_count() + 1, kUnseen);
  segment_ = segment;
  indexes_ = indexes;
}

uint32_t ReplyLabels::Add(Label label) {
  constexpr size_t kMaxNameBytes = 512;
  label.name = Utf8Prefix(label.name, kMaxNameBytes);
  const auto [known, is_new] = by_text_.try_emplace(label, by_text_.size());
  if (is_new) DescribeLabel(label, response_->add_labels());
  return known->second;
}

}  // namespace tracectl
