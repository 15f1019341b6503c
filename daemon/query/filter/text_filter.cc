#include "daemon/query/filter/text_filter.h"

#include <algorithm>

#include "daemon/query/filter/wildcards.h"
#include "present/short_name.h"

namespace tracectl {

TextFilter::TextFilter(const Segment& segment, const v1::Filter& filter, const TextSearch* search)
    : segment_(segment),
      filter_(filter),
      search_(search),
      verdicts_(segment.label_count()),
      hits_(search != nullptr && search->in_args() ? segment.detail_blocks().size() : 0) {}

TextFilter::Verdict TextFilter::JudgeAfresh(uint32_t index) const {
  const Label label = segment_.label(index);
  Verdict verdict = Verdict::kYes;
  const bool named = PassesWildcards(filter_.names(), label.name) ||
                     PassesWildcards(filter_.names(), ShortenName(label.name));
  if (!named || !PassesWildcards(filter_.categories(), label.category)) {
    verdict = Verdict::kNo;
  } else if (search_ != nullptr && !search_->Finds(label)) {
    verdict = search_->in_args() ? Verdict::kDependsOnArgs : Verdict::kNo;
  }
  verdicts_[index].store(verdict, std::memory_order_relaxed);
  return verdict;
}

bool TextFilter::ArgsPass(uint64_t ordinal) const {
  const DetailEntry* block = segment_.FindDetailBlock(ordinal);
  if (block == nullptr) return false;
  BlockHits& hits = hits_[block - segment_.detail_blocks().data()];
  absl::call_once(hits.searched, [&] {
    const auto inflated = segment_.Inflate(*block);
    if (inflated == nullptr) return;
    for (const InflatedDetails::Entry& entry : inflated->entries()) {
      if (search_->FindsInArgs(entry.details.args)) hits.ordinals.push_back(entry.ordinal);
    }
  });
  return std::ranges::binary_search(hits.ordinals, ordinal);
}

}  // namespace tracectl
