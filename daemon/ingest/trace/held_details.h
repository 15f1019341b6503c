#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "daemon/ingest/trace/external_sorter.h"
#include "daemon/ingest/trace/scratch_file.h"
#include "daemon/ingest/trace/trace_loader.h"
#include "daemon/store/segment/detail_block.h"
#include "daemon/store/segment/segment_writer.h"

namespace tracectl {

// An end may add args to its begin, and which begin that is shows only once the whole trace is
// read. So the details of chunks with begins wait here, on disk.
class HeldDetails {
 public:
  // The args that an end adds to the slice with `ordinal`.
  struct Addition {
    uint64_t ordinal;
    uint64_t offset;
    uint32_t size;
    uint32_t chunk;
  };
  struct ByOrdinal {
    using Record = Addition;
    static uint64_t Partition(const Addition& addition) { return addition.chunk; }
    static bool Before(const Addition& a, const Addition& b) { return a.ordinal < b.ordinal; }
  };
  using Sorter = ExternalSorter<ByOrdinal>;

  explicit HeldDetails(const TraceLoadOptions& options)
      : cancellation_(options.cancellation), file_(options.scratch_dir), additions_(options) {}

  // First pass, in file order: holds the `blocks` of a chunk whose ordinals count from
  // `ordinal_base`, and its ends' args. The latter returns their offset.
  absl::Status HoldBlocks(std::span<const DetailBlock> blocks, uint64_t ordinal_base,
                          uint64_t ordinals);
  absl::StatusOr<uint64_t> HoldEndArgs(absl::string_view args) { return file_.Append(args); }

  // Pairing, from any thread: feed additions() what MakeAddition() returns.
  Addition MakeAddition(uint64_t ordinal, uint64_t args_offset, uint32_t args_size) const;
  Sorter& additions() { return additions_; }

  // Writes all that is held. Only chunks with additions are compressed again.
  absl::Status Write(SegmentWriter& writer);

 private:
  struct Chunk {
    uint64_t ordinal_base;
    uint64_t ordinal_end;
    std::vector<DetailEntry> blocks;  // Their ordinals count from ordinal_base.
  };

  absl::Status WritePartition(uint32_t partition, SegmentWriter& writer) const;
  absl::StatusOr<std::vector<DetailBlock>> ReadBlocks(const Chunk& chunk) const;
  absl::Status Rebuild(const Chunk& chunk, std::span<const DetailBlock> blocks,
                       Sorter::Reader& additions, DetailBlockBuilder& rebuilt) const;

  const Cancellation& cancellation_;
  ScratchFile file_;
  std::vector<Chunk> chunks_;
  Sorter additions_;
};

}  // namespace tracectl
