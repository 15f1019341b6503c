#include "daemon/index/row_merger.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace tracectl {

RowMerger::RowMerger(std::vector<Input> inputs, TimeRange range, Keep keep,
                     Cancellation cancellation)
    : inputs_(std::move(inputs)),
      range_(range),
      keep_(std::move(keep)),
      cancellation_(std::move(cancellation)),
      unopened_(inputs_.size()),
      cursors_(inputs_.size()) {
  std::iota(unopened_.begin(), unopened_.end(), 0);
  std::ranges::sort(unopened_, std::greater(),
                    [&](uint32_t input) { return inputs_[input].strip.entry().first_start_ns; });
}

bool RowMerger::Next() {
  if (!heap_.empty()) Advance();
  if (heap_.empty() || heap_.front().start_ns >= next_opening_ns_) OpenInputs();
  return !heap_.empty() && !cancelled_;
}

inline bool RowMerger::Before(const Head& a, const Head& b) const {
  if (a.start_ns != b.start_ns) [[likely]] {
    return a.start_ns < b.start_ns;
  }
  return std::pair(inputs_[a.input].tie_rank, a.rows.front().ordinal) <
         std::pair(inputs_[b.input].tie_rank, b.rows.front().ordinal);
}

bool RowMerger::Refill(Head* head) {
  constexpr uint32_t kRefillsPerCheck = 64;
  while (head->rows.empty()) {
    if (++refills_ % kRefillsPerCheck == 0 && cancellation_.requested()) cancelled_ = true;
    head->rows = cursors_[head->input]->Next();
    if (head->rows.empty() || cancelled_) {
      cursors_[head->input].reset();
      return false;
    }
    if (keep_) head->rows = keep_(head->input, head->rows);
  }
  head->start_ns = head->rows.front().start_ns;
  return true;
}

// Replaces the top of the heap in one pass, where std::pop_heap and std::push_heap would take two.
void RowMerger::Advance() {
  Head head = heap_.front();
  head.rows = head.rows.subspan(1);
  if (!head.rows.empty()) {
    head.start_ns = head.rows.front().start_ns;
  } else if (!Refill(&head)) {
    head = heap_.back();
    heap_.pop_back();
    if (heap_.empty()) return;
  }
  size_t hole = 0;
  for (size_t child = 1; child < heap_.size(); child = 2 * hole + 1) {
    child += child + 1 < heap_.size() && Before(heap_[child + 1], heap_[child]);
    if (!Before(heap_[child], head)) break;
    heap_[hole] = heap_[child];
    hole = child;
  }
  heap_[hole] = head;
}

void RowMerger::OpenInputs() {
  for (; !unopened_.empty() && !cancelled_; unopened_.pop_back()) {
    const uint32_t input = unopened_.back();
    next_opening_ns_ = inputs_[input].strip.entry().first_start_ns;
    if (!heap_.empty() && heap_.front().start_ns < next_opening_ns_) return;
    cursors_[input] = std::make_unique<StripCursor>(inputs_[input].strip, range_);
    Head head{.input = input};
    if (!Refill(&head)) continue;
    heap_.push_back(head);
    std::ranges::push_heap(heap_, [this](const Head& a, const Head& b) { return Before(b, a); });
  }
  next_opening_ns_ = kMaxTime;
}

}  // namespace tracectl
