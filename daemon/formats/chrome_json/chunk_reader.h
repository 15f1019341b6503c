#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "daemon/formats/trace/trace_importer.h"

namespace tracectl {

// A stretch of a trace's text. Its buffer is reused from one read to the next.
struct TextChunk {
  absl::string_view text() const { return {buffer.get(), size}; }

  uint64_t offset = 0;
  size_t size = 0;
  bool starts_at_event = false;  // A guess.
  bool last = false;
  size_t filled = 0;  // The rest of the text is yet to be read into the buffer.
  std::unique_ptr<char[]> buffer;
  size_t capacity = 0;
};

// Cuts a trace's text into chunks where events seem to start.
class ChunkReader {
 public:
  ChunkReader(TraceFile& file, size_t chunk_bytes) : file_(file), chunk_bytes_(chunk_bytes) {}

  // A chunk grows beyond `chunk_bytes` to hold a large event, up to about kMaxEventBytes. Not
  // thread-safe, so it leaves as much as it can to Fill().
  absl::Status Cut(TextChunk& chunk);

  // Completes a chunk's text. Thread-safe.
  absl::Status Fill(TextChunk& chunk) const;

 private:
  absl::StatusOr<bool> CutUnread(TextChunk& chunk, size_t wanted);
  absl::Status ReadAndCut(TextChunk& chunk, size_t wanted);

  TraceFile& file_;
  const size_t chunk_bytes_;
  uint64_t offset_ = 0;  // Of the next chunk.
  std::string ahead_;    // Text that was read, and belongs to the next chunk.
};

}  // namespace tracectl
