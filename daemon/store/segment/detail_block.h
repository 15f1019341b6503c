#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"

struct ZSTD_CCtx_s;

namespace tracectl {

// The text of an event that no index needs. It is borrowed.
struct Details {
  absl::string_view args;
  absl::string_view lines;
};

// The details of some events, compressed together.
struct DetailBlock {
  uint64_t first_ordinal = 0;
  uint64_t last_ordinal = 0;
  std::string compressed;
};

// Packs details into blocks small enough to inflate for a single event. Not thread-safe; keep one
// per thread, because it is costly to make.
class DetailBlockBuilder {
 public:
  DetailBlockBuilder();
  ~DetailBlockBuilder();

  // Ordinals must rise between calls to Take(). Empty details cost nothing.
  void Add(uint64_t ordinal, absl::string_view args, absl::string_view lines = {});

  // Returns all that was added, and starts afresh.
  std::vector<DetailBlock> Take();

 private:
  void Seal();

  ZSTD_CCtx_s* const compressor_;
  std::vector<DetailBlock> sealed_;
  DetailBlock block_;
  std::string index_;
  std::string text_;
  std::string scratch_;
};

// One block, inflated.
class InflatedDetails {
 public:
  struct Entry {
    uint64_t ordinal;
    Details details;
  };

  // Returns null if the bytes are damaged.
  static std::unique_ptr<InflatedDetails> Inflate(uint64_t first_ordinal,
                                                  absl::string_view compressed);

  // Empty if the event has none.
  Details Find(uint64_t ordinal) const;
  // Sorted by ordinal.
  const std::vector<Entry>& entries() const { return entries_; }
  size_t bytes() const { return size_ + entries_.size() * sizeof(Entry); }

 private:
  std::unique_ptr<char[]> text_;
  size_t size_ = 0;
  std::vector<Entry> entries_;
};

}  // namespace tracectl
