#include "daemon/ingest/trace/parallel_parser.h"

#include <algorithm>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "absl/synchronization/mutex.h"
#include "daemon/ingest/trace/chunk_reader.h"
#include "daemon/ingest/trace/event_batch.h"
#include "util/parallel.h"
#include "util/status_macros.h"
#include "util/system/priority.h"

namespace tracectl {
namespace {

// Cutting and collecting are serial, so more threads would only take memory.
constexpr int kMaxParseThreads = 16;
constexpr size_t kMaxBytesInFlight = 48 << 20;
constexpr size_t kMaxReusedBufferBytes = 8 << 20;

// One chunk on its way, with all that parsing it needs.
struct ChunkSlot {
  void Parse(absl::string_view text, const TraceCursor& from) {
    constexpr uint64_t kEventsBetweenPauses = 256;
    start = end = from;
    notes = {};
    events.Start();
    parser.Parse(text, chunk.last, end, notes, [&](const TraceEvent& event) {
      if (notes.events % kEventsBetweenPauses == 0) GiveWayToUrgentWork();
      events.Add(event);
    });
    events.Finish();
  }

  uint64_t sequence = 0;
  TextChunk chunk;
  TraceParser parser;
  EventBatchBuilder events;
  TraceNotes notes;
  std::optional<TraceCursor> start;  // Unset if it was not parsed.
  TraceCursor end;
};

class ParsePipeline {
 public:
  ParsePipeline(FileReader& file, const TraceLoadOptions& options, TraceCollector& collector)
      : file_(file), options_(options), collector_(collector), chunks_(file, options.chunk_bytes) {}

  absl::StatusOr<TraceCursor> Run() {
    // Most files that are small or no trace need no threads.
    if (Step()) {
      ParallelFor(threads_, [this](size_t, int) {
        while (Step()) {
        }
      });
    }
    const absl::MutexLock lock(&mu_);
    RETURN_IF_ERROR(status_);
    return cursor_;
  }

 private:
  // Handles one chunk. Returns whether there may be more.
  bool Step() {
    std::unique_ptr<ChunkSlot> slot = CutChunk();
    if (slot == nullptr) return false;
    if (const absl::Status status = chunks_.Fill(slot->chunk); !status.ok()) return GoesOn(status);
    const TextChunk& chunk = slot->chunk;
    slot->start.reset();
    if (chunk.offset == 0) slot->Parse(chunk.text(), TraceCursor());
    if (chunk.starts_at_event) slot->Parse(chunk.text(), TraceCursor::BetweenEvents(chunk.offset));
    Deliver(std::move(slot));
    return GoesOn(collector_.Spill());
  }

  bool GoesOn(const absl::Status& status) {
    const absl::MutexLock lock(&mu_);
    status_.Update(status);
    return !Stopped();
  }

  bool Stopped() const ABSL_SHARED_LOCKS_REQUIRED(mu_) { return ended_ || !status_.ok(); }

  bool MayRead() const ABSL_SHARED_LOCKS_REQUIRED(mu_) {
    return Stopped() || (!reading_ && read_ - collected_ < 2 * threads_ + 2 &&
                         bytes_in_flight_ < kMaxBytesInFlight);
  }

  std::unique_ptr<ChunkSlot> CutChunk() {
    const absl::MutexLock lock(&mu_);
    mu_.Await(absl::Condition(this, &ParsePipeline::MayRead));
    if (Stopped()) return nullptr;
    if (free_.empty()) free_.push_back(std::make_unique<ChunkSlot>());
    std::unique_ptr<ChunkSlot> slot = std::move(free_.back());
    free_.pop_back();

    reading_ = true;
    mu_.Unlock();
    absl::Status status = options_.cancellation.Check();
    if (status.ok()) status = chunks_.Cut(slot->chunk);
    if (options_.progress) options_.progress(file_.file_offset());
    mu_.Lock();
    reading_ = false;

    status_.Update(status);
    if (!status.ok()) return nullptr;
    ended_ |= slot->chunk.last;
    slot->sequence = read_++;
    bytes_in_flight_ += slot->chunk.size;
    return slot;
  }

  // Whoever brings the chunk that is due collects it and all that wait behind it, so no thread
  // waits for its turn.
  void Deliver(std::unique_ptr<ChunkSlot> slot) {
    const absl::MutexLock lock(&mu_);
    const uint64_t sequence = slot->sequence;
    parsed_[sequence] = std::move(slot);
    while (auto due = parsed_.extract(collected_)) {
      if (!status_.ok()) return;
      ChunkSlot& next = *due.mapped();
      mu_.Unlock();
      const absl::Status status = Collect(next);
      mu_.Lock();
      status_.Update(status);
      ended_ |= cursor_.place == TraceCursor::Place::kNotJson;
      ++collected_;
      bytes_in_flight_ -= next.chunk.size;
      if (next.chunk.capacity <= kMaxReusedBufferBytes) free_.push_back(std::move(due.mapped()));
    }
  }

  absl::Status Collect(ChunkSlot& slot) {
    if (slot.start == cursor_) {
      unparsed_ = std::string(slot.chunk.text().substr(slot.end.offset - cursor_.offset));
    } else {
      absl::StrAppend(&unparsed_, slot.chunk.text());
      if (unparsed_.size() < retry_bytes_ && !slot.chunk.last) return absl::OkStatus();
      slot.Parse(unparsed_, cursor_);
      unparsed_.erase(0, slot.end.offset - cursor_.offset);
    }
    cursor_ = slot.end;
    retry_bytes_ = std::min(2 * unparsed_.size(), kMaxEventBytes);
    return collector_.Add(slot.events.batch(), slot.notes);
  }

  const size_t threads_ = std::min(WorkerCount(), kMaxParseThreads);
  const FileReader& file_;
  const TraceLoadOptions& options_;
  TraceCollector& collector_;

  absl::Mutex mu_;
  absl::Status status_ ABSL_GUARDED_BY(mu_);
  bool reading_ ABSL_GUARDED_BY(mu_) = false;
  bool ended_ ABSL_GUARDED_BY(mu_) = false;
  uint64_t read_ ABSL_GUARDED_BY(mu_) = 0;
  uint64_t collected_ ABSL_GUARDED_BY(mu_) = 0;
  size_t bytes_in_flight_ ABSL_GUARDED_BY(mu_) = 0;
  absl::flat_hash_map<uint64_t, std::unique_ptr<ChunkSlot>> parsed_ ABSL_GUARDED_BY(mu_);
  std::vector<std::unique_ptr<ChunkSlot>> free_ ABSL_GUARDED_BY(mu_);

  // Only the thread that set `reading_` may cut.
  ChunkReader chunks_;

  // Owned by the thread that took the due chunk from `parsed_`.
  TraceCursor cursor_;
  std::string unparsed_;    // The text from the cursor to the end of the last chunk collected.
  size_t retry_bytes_ = 0;  // Waiting until it has doubled keeps a huge event linear.
};

}  // namespace

absl::StatusOr<TraceCursor> ParseInParallel(FileReader& file, const TraceLoadOptions& options,
                                            TraceCollector& collector) {
  return ParsePipeline(file, options, collector).Run();
}

}  // namespace tracectl
