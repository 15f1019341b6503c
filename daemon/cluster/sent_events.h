#pragma once

#include <cstddef>
#include <cstdint>

#include "absl/container/flat_hash_map.h"
#include "tracectl/v1/events.pb.h"

namespace tracectl {

// Which events of one file a follower has had, by their ordinals. It holds only the open slices and
// what came since the last mark.
class SentEvents {
 public:
  // Notes the event, and returns whether it is news. A slice is news once while it is open and once
  // when it has closed, but a node that lags cannot open a slice that another has closed.
  bool Add(uint64_t ordinal, bool open);

  // Call it once all that a node sent before `mark` has been added.
  void Settle(const v1::FollowMark& mark);

  size_t size() const { return unsettled_.size(); }

 private:
  // One bit for each of 64 ordinals.
  struct Word {
    uint64_t seen = 0;
    uint64_t closed = 0;
  };

  Word WordAt(uint64_t index) const;

  // By ordinal / 64. A word that is missing is full below `settled_words_`, and else empty.
  absl::flat_hash_map<uint64_t, Word> unsettled_;
  uint64_t settled_words_ = 0;
};

}  // namespace tracectl
