#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <vector>

#include "absl/base/call_once.h"
#include "daemon/query/filter/text_search.h"
#include "daemon/store/segment/segment.h"
#include "tracectl/v1/common.pb.h"

namespace tracectl {

// Applies a filter's names and categories, and a search, to the events of one segment. A name
// counts both whole and as tables shorten it. Each label and each block of args is looked at once,
// when it is first needed. Thread-safe.
class TextFilter {
 public:
  enum class Verdict : uint8_t { kUnknown, kNo, kYes, kDependsOnArgs };

  // All are borrowed. `search` may be null.
  TextFilter(const Segment& segment, const v1::Filter& filter, const TextSearch* search);

  // Never kUnknown.
  Verdict Judge(uint32_t label) const {
    if (label >= verdicts_.size()) return Verdict::kNo;
    const Verdict known = verdicts_[label].load(std::memory_order_relaxed);
    return known != Verdict::kUnknown ? known : JudgeAfresh(label);
  }

  bool Passes(const Row& row) const {
    const Verdict verdict = Judge(row.label);
    return verdict == Verdict::kDependsOnArgs ? ArgsPass(row.ordinal) : verdict == Verdict::kYes;
  }

 private:
  struct BlockHits {
    absl::once_flag searched;
    std::vector<uint64_t> ordinals;
  };

  Verdict JudgeAfresh(uint32_t index) const;
  bool ArgsPass(uint64_t ordinal) const;

  const Segment& segment_;
  const v1::Filter& filter_;
  const TextSearch* const search_;
  mutable std::vector<std::atomic<Verdict>> verdicts_;
  mutable std::vector<BlockHits> hits_;
};

}  // namespace tracectl
