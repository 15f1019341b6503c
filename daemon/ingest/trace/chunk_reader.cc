#include "daemon/ingest/trace/chunk_reader.h"

#include <algorithm>
#include <utility>

#include "daemon/formats/chrome_json/trace_parser.h"
#include "util/status_macros.h"

namespace tracectl {
namespace {

void ReserveText(TextChunk& chunk, size_t capacity) {
  if (capacity <= chunk.capacity) return;
  auto buffer = std::make_unique_for_overwrite<char[]>(capacity);
  std::ranges::copy(chunk.text(), buffer.get());
  chunk.buffer = std::move(buffer);
  chunk.capacity = capacity;
}

}  // namespace

absl::Status ChunkReader::Read(TextChunk& chunk) {
  chunk.offset = file_.offset() - ahead_.size();
  chunk.starts_at_event = !ahead_.empty();
  chunk.size = 0;
  size_t wanted = std::max(chunk_bytes_, 2 * ahead_.size());
  ReserveText(chunk, wanted);
  std::ranges::copy(ahead_, chunk.buffer.get());
  chunk.size = ahead_.size();
  ahead_.clear();

  while (true) {
    ASSIGN_OR_RETURN(const size_t size,
                     file_.Read({&chunk.buffer[chunk.size], wanted - chunk.size}));
    chunk.size += size;
    chunk.last = chunk.size < wanted;
    if (chunk.last) return absl::OkStatus();
    if (const size_t cut = GuessLastEventStart(chunk.text()); cut != absl::string_view::npos) {
      ahead_.assign(&chunk.buffer[cut], chunk.size - cut);
      chunk.size = cut;
      return absl::OkStatus();
    }
    if (wanted >= kMaxEventBytes) return absl::OkStatus();
    wanted *= 2;
    ReserveText(chunk, wanted);
  }
}

}  // namespace tracectl
