#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "daemon/index/strip.h"
#include "daemon/model/event.h"
#include "util/cancellation.h"

namespace tracectl {

// Reads the rows of many strips that overlap a range as one sequence: by start, then by the strip's
// `tie_rank`, then by ordinal. A strip is opened only once the sequence gets to it, so a row costs
// O(log k) for k strips that overlap in time, and stopping early costs nothing more.
class RowMerger {
 public:
  struct Input {
    Strip strip;
    uint64_t tie_rank = 0;
  };
  // Moves the wanted rows of input number `input` to the front of `rows`, and returns those.
  using Keep = std::function<std::span<Row>(size_t input, std::span<Row> rows)>;

  // `keep` may be empty. A cancelled merge just ends, so check `cancellation` afterwards.
  RowMerger(std::vector<Input> inputs, TimeRange range, Keep keep, Cancellation cancellation);

  // Moves to the next row. Returns false at the end.
  bool Next();

  const Row& row() const { return heap_.front().rows.front(); }
  size_t input() const { return heap_.front().input; }

 private:
  struct Head {
    int64_t start_ns;  // Of rows.front(), to spare the heap a pointer chase.
    uint32_t input;
    std::span<Row> rows;
  };

  bool Before(const Head& a, const Head& b) const;
  bool Refill(Head* head);
  void Advance();
  void OpenInputs();

  const std::vector<Input> inputs_;
  const TimeRange range_;
  const Keep keep_;
  const Cancellation cancellation_;
  std::vector<uint32_t> unopened_;  // The earliest last.
  int64_t next_opening_ns_ = kMinTime;
  std::vector<std::unique_ptr<StripCursor>> cursors_;
  std::vector<Head> heap_;
  uint32_t refills_ = 0;
  bool cancelled_ = false;
};

}  // namespace tracectl
