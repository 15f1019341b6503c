#include "daemon/ingest/trace/held_details.h"

#include <algorithm>
#include <memory>
#include <string>

#include "daemon/formats/json_repair.h"
#include "util/status_macros.h"

namespace tracectl {

absl::Status HeldDetails::HoldBlocks(std::span<const DetailBlock> blocks, uint64_t ordinal_base,
                                     uint64_t ordinals) {
  Chunk& chunk = chunks_.emplace_back(Chunk{ordinal_base, ordinal_base + ordinals});
  for (const DetailBlock& block : blocks) {
    ASSIGN_OR_RETURN(const uint64_t offset, file_.Append(block.compressed));
    chunk.blocks.push_back(
        {block.first_ordinal, block.last_ordinal, offset, block.compressed.size()});
  }
  return absl::OkStatus();
}

HeldDetails::Addition HeldDetails::MakeAddition(uint64_t ordinal, uint64_t args_offset,
                                                uint32_t args_size) const {
  const auto chunk = std::ranges::upper_bound(chunks_, ordinal, {}, &Chunk::ordinal_end);
  return {ordinal, args_offset, args_size, static_cast<uint32_t>(chunk - chunks_.begin())};
}

absl::Status HeldDetails::Write(SegmentWriter& writer) {
  RETURN_IF_ERROR(additions_.Finish());
  Diagnostics none;
  return ForEachPartition(
      [&](uint32_t partition) { return partition < chunks_.size(); },
      [&](uint32_t partition, Diagnostics&) { return WritePartition(partition, writer); }, none);
}

absl::Status HeldDetails::WritePartition(uint32_t partition, SegmentWriter& writer) const {
  Sorter::Reader additions(additions_, partition);
  DetailBlockBuilder rebuilt;
  for (size_t i = partition; i < chunks_.size(); i += kSortPartitions) {
    RETURN_IF_ERROR(cancellation_.Check());
    ASSIGN_OR_RETURN(std::vector<DetailBlock> blocks, ReadBlocks(chunks_[i]));
    if (additions.Peek() != nullptr && additions.Peek()->chunk == i) {
      RETURN_IF_ERROR(Rebuild(chunks_[i], blocks, additions, rebuilt));
      blocks = rebuilt.Take();
    }
    writer.AddDetails(blocks, chunks_[i].ordinal_base);
  }
  return additions.status();
}

absl::StatusOr<std::vector<DetailBlock>> HeldDetails::ReadBlocks(const Chunk& chunk) const {
  std::vector<DetailBlock> blocks;
  for (const DetailEntry& entry : chunk.blocks) {
    blocks.push_back({entry.first_ordinal, entry.last_ordinal, std::string(entry.size, '\0')});
    RETURN_IF_ERROR(file_.Read(entry.offset, blocks.back().compressed));
  }
  return blocks;
}

absl::Status HeldDetails::Rebuild(const Chunk& chunk, std::span<const DetailBlock> blocks,
                                  Sorter::Reader& additions, DetailBlockBuilder& rebuilt) const {
  std::vector<std::unique_ptr<InflatedDetails>> inflated;
  std::vector<Details> all(chunk.ordinal_end - chunk.ordinal_base);
  for (const DetailBlock& block : blocks) {
    inflated.push_back(InflatedDetails::Inflate(block.first_ordinal, block.compressed));
    if (inflated.back() == nullptr) return absl::DataLossError("a scratch file is damaged");
    for (const auto& [ordinal, details] : inflated.back()->entries()) all[ordinal] = details;
  }
  ScratchWindow end_args(file_);
  std::string merged;
  for (uint64_t ordinal = 0; ordinal < all.size(); ++ordinal) {
    auto [args, lines] = all[ordinal];
    const Addition* addition = additions.Peek();
    if (addition != nullptr && addition->ordinal == chunk.ordinal_base + ordinal) {
      ASSIGN_OR_RETURN(absl::string_view added, end_args.Read(addition->offset, addition->size));
      additions.Pop();
      if (!args.empty() && args != added) added = merged = MergeArgs(args, added);
      args = added;
    }
    rebuilt.Add(ordinal, args, lines);
  }
  return absl::OkStatus();
}

}  // namespace tracectl
