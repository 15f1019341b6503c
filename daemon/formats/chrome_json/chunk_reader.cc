#include "daemon/formats/chrome_json/chunk_reader.h"

#include <algorithm>
#include <span>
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

absl::Status ChunkReader::Cut(TextChunk& chunk) {
  chunk.offset = offset_;
  chunk.starts_at_event = !ahead_.empty();
  chunk.size = 0;
  size_t wanted = std::max(chunk_bytes_, 2 * ahead_.size());
  ReserveText(chunk, wanted);
  std::ranges::copy(ahead_, chunk.buffer.get());
  chunk.size = ahead_.size();
  ahead_.clear();

  ASSIGN_OR_RETURN(const bool is_cut, CutUnread(chunk, wanted));
  if (!is_cut) {
    RETURN_IF_ERROR(ReadAndCut(chunk, wanted));
    chunk.filled = chunk.size;
  }
  offset_ += chunk.size;
  return absl::OkStatus();
}

absl::Status ChunkReader::Fill(TextChunk& chunk) const {
  if (chunk.filled == chunk.size) return absl::OkStatus();
  const std::span rest(chunk.buffer.get() + chunk.filled, chunk.size - chunk.filled);
  ASSIGN_OR_RETURN(const size_t size, file_.ReadAt(chunk.offset + chunk.filled, rest));
  if (size < rest.size()) return absl::AbortedError("the file shrank while it was being read");
  return absl::OkStatus();
}

// A plain file can be read in any order, so a look at the end of the chunk is mostly enough.
absl::StatusOr<bool> ChunkReader::CutUnread(TextChunk& chunk, size_t wanted) {
  if (file_.gzipped()) return false;
  const size_t end_at = wanted - wanted / 64;
  const std::span end(chunk.buffer.get() + end_at, wanted - end_at);
  ASSIGN_OR_RETURN(const size_t size, file_.ReadAt(chunk.offset + end_at, end));
  const size_t cut = GuessLastEventStart({end.data(), size});
  if (size < end.size() || cut == absl::string_view::npos) return false;
  RETURN_IF_ERROR(file_.Skip(wanted - chunk.size));
  ahead_.assign(&end[cut], size - cut);
  chunk.filled = std::exchange(chunk.size, end_at + cut);
  chunk.last = false;
  return true;
}

absl::Status ChunkReader::ReadAndCut(TextChunk& chunk, size_t wanted) {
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
