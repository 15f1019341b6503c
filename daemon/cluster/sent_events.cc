#include "daemon/cluster/sent_events.h"

#include <utility>

namespace tracectl {

SentEvents::Word SentEvents::WordAt(uint64_t index) const {
  if (const auto known = unsettled_.find(index); known != unsettled_.end()) return known->second;
  return index < settled_words_ ? Word{UINT64_MAX, UINT64_MAX} : Word{};
}

bool SentEvents::Add(uint64_t ordinal, bool open) {
  const uint64_t bit = uint64_t{1} << ordinal % 64;
  const Word word = WordAt(ordinal / 64);
  if ((open ? word.seen : word.closed) & bit) return false;
  unsettled_[ordinal / 64] = {word.seen | bit, open ? word.closed : word.closed | bit};
  return true;
}

void SentEvents::Settle(const v1::FollowMark& mark) {
  const uint64_t words = mark.next_ordinal() / 64;
  if (words < settled_words_) return;  // A node that lags says nothing new.
  absl::flat_hash_map<uint64_t, Word> kept;
  for (const auto& [index, word] : unsettled_) {
    if (index >= words) kept[index] = word;
  }
  for (const uint64_t ordinal : mark.open()) kept[ordinal / 64] = WordAt(ordinal / 64);
  unsettled_ = std::move(kept);
  settled_words_ = words;
}

}  // namespace tracectl
