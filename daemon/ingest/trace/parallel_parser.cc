#include "daemon/ingest/trace/parallel_parser.h"

#include <algorithm>
#include <array>
#include <atomic>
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
    const auto cut = [&](size_t i) -> absl::StatusOr<PipelineItem> {
      if (slots_[i] == nullptr) slots_[i] = std::make_unique<ChunkSlot>();
      RETURN_IF_ERROR(options_.cancellation.Check());
      RETURN_IF_ERROR(chunks_.Cut(slots_[i]->chunk));
      if (options_.progress) options_.progress(file_.file_offset());
      return PipelineItem{slots_[i]->chunk.size, slots_[i]->chunk.last || not_json_};
    };
    const auto parse = [&](size_t i) {
      ChunkSlot& slot = *slots_[i];
      const TextChunk& chunk = slot.chunk;
      RETURN_IF_ERROR(chunks_.Fill(slot.chunk));
      slot.start.reset();
      if (chunk.offset == 0) slot.Parse(chunk.text(), TraceCursor());
      if (chunk.starts_at_event) slot.Parse(chunk.text(), TraceCursor::BetweenEvents(chunk.offset));
      return absl::OkStatus();
    };
    const auto collect = [&](size_t i) { return Collect(*slots_[i]); };
    const auto spill = [&](size_t i) {
      if (slots_[i]->chunk.capacity > kMaxReusedBufferBytes) slots_[i] = nullptr;
      return collector_.Spill();
    };
    RETURN_IF_ERROR(RunPipeline(cut, {{PipelineStage::kAnyOrder, parse},
                                      {PipelineStage::kInOrder, collect},
                                      {PipelineStage::kAnyOrder, spill}}));
    return cursor_;
  }

 private:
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
    not_json_ = cursor_.place == TraceCursor::Place::kNotJson;
    retry_bytes_ = std::min(2 * unparsed_.size(), kMaxEventBytes);
    return collector_.Add(slot.events.batch(), slot.notes);
  }

  const FileReader& file_;
  const TraceLoadOptions& options_;
  TraceCollector& collector_;

  ChunkReader chunks_;
  std::array<std::unique_ptr<ChunkSlot>, kPipelineSlots> slots_;
  std::atomic<bool> not_json_ = false;

  // Only for the stage that collects.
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
