#include "daemon/log_tools/parallel_scan.h"

#include <algorithm>
#include <array>
#include <memory>
#include <string>
#include <vector>

#include "daemon/formats/log/text/line_cutter.h"
#include "daemon/formats/log/text/log_limits.h"
#include "util/status_macros.h"

namespace tracectl {
namespace {

constexpr size_t kLogBlockBytes = 256 << 10;

struct Block {
  std::unique_ptr<char[]> buffer;
  std::vector<LinePiece> pieces;  // Point into `buffer`.
  std::vector<LineScanner> scanners;
};

}  // namespace

absl::Status ScanInParallel(NamedLog& log, const CompiledRules& rules, bool keep_all,
                            BlockHandlers handlers) {
  std::array<Block, kPipelineSlots> blocks;
  LineCutter cutter;
  std::string line_start;
  const auto read = [&](size_t slot) -> absl::StatusOr<PipelineItem> {
    Block& block = blocks[slot];
    if (!block.buffer) {
      block.buffer = std::make_unique_for_overwrite<char[]>(kMaxLogLineBytes + kLogBlockBytes);
    }
    char* fresh = std::ranges::copy(line_start, block.buffer.get()).out;
    ASSIGN_OR_RETURN(const size_t length, log.Read({fresh, kLogBlockBytes}));
    const PipelineItem item = {line_start.size() + length, /*last=*/length < kLogBlockBytes};
    absl::string_view bytes(block.buffer.get(), item.bytes);
    block.pieces.clear();
    while (const auto piece = cutter.Next(&bytes, item.last)) block.pieces.push_back(*piece);
    line_start = std::string(bytes);
    return item;
  };
  const auto scan = [&](size_t slot) {
    Block& block = blocks[slot];
    block.scanners.resize(std::max(block.scanners.size(), block.pieces.size()));
    for (size_t i = 0; i < block.pieces.size(); ++i) {
      block.scanners[i].Scan(rules, block.pieces[i], keep_all);
    }
    return absl::OkStatus();
  };
  const auto apply = [&](size_t slot) {
    handlers.apply(std::span(blocks[slot].scanners).first(blocks[slot].pieces.size()), slot);
    return absl::OkStatus();
  };
  return RunPipeline(read, {{PipelineStage::kAnyOrder, scan},
                            {PipelineStage::kInOrder, apply},
                            {PipelineStage::kInOrder, handlers.deliver}});
}

}  // namespace tracectl
