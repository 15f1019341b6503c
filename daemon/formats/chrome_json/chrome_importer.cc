#include "daemon/formats/chrome_json/chrome_importer.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "daemon/formats/chrome_json/chrome_diagnostics.h"
#include "daemon/formats/chrome_json/event_translator.h"
#include "daemon/formats/chrome_json/json_mender.h"
#include "daemon/formats/chrome_json/json_tokens.h"
#include "daemon/formats/chrome_json/trace_parser.h"
#include "daemon/formats/trace/trace_importer.h"
#include "util/parallel.h"
#include "util/status_macros.h"

namespace tracectl {
namespace {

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

void ReserveText(TextChunk& chunk, size_t capacity) {
  if (capacity <= chunk.capacity) return;
  auto buffer = std::make_unique_for_overwrite<char[]>(capacity);
  std::ranges::copy(chunk.text(), buffer.get());
  chunk.buffer = std::move(buffer);
  chunk.capacity = capacity;
}

// Cuts a trace's text into chunks where events seem to start.
class ChunkReader {
 public:
  ChunkReader(TraceFile& file, size_t chunk_bytes) : file_(file), chunk_bytes_(chunk_bytes) {}

  // A chunk grows beyond `chunk_bytes` to hold a large event, up to about kMaxEventBytes. Not
  // thread-safe, so it leaves as much as it can to Fill().
  absl::Status Cut(TextChunk& chunk) {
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

  // Completes a chunk's text. Thread-safe.
  absl::Status Fill(TextChunk& chunk) const {
    if (chunk.filled == chunk.size) return absl::OkStatus();
    const std::span rest(chunk.buffer.get() + chunk.filled, chunk.size - chunk.filled);
    ASSIGN_OR_RETURN(const size_t size, file_.ReadAt(chunk.offset + chunk.filled, rest));
    if (size < rest.size()) return absl::AbortedError("the file shrank while it was being read");
    return absl::OkStatus();
  }

 private:
  // A plain file can be read in any order, so a look at the end of the chunk is mostly enough.
  absl::StatusOr<bool> CutUnread(TextChunk& chunk, size_t wanted) {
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

  absl::Status ReadAndCut(TextChunk& chunk, size_t wanted) {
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

  TraceFile& file_;
  const size_t chunk_bytes_;
  uint64_t offset_ = 0;  // Of the next chunk.
  std::string ahead_;    // Text that was read, and belongs to the next chunk.
};

constexpr size_t kMaxReusedBufferBytes = 8 << 20;
constexpr size_t kFirstLinesBytes = 4 << 10;

Recognition RecogniseChrome(absl::string_view head, absl::string_view /*file_name*/) {
  TraceCursor cursor;
  TraceNotes notes;
  const auto parse_until = [&](size_t end) {
    TraceParser().Parse(head.substr(0, end).substr(cursor.offset), /*last=*/end >= head.size(),
                        cursor, notes, [](const TraceEvent&) {});
  };
  const auto shows_trace = [&] {
    return notes.bare_array ? notes.events > 0 : cursor.has_event_list || notes.kineto;
  };
  // Most traces show in their first lines, but the mark of our own output may have been moved.
  if (head.size() > kFirstLinesBytes) parse_until(kFirstLinesBytes);
  if (!shows_trace() || absl::StrContains(head, R"("tracectl")")) parse_until(head.size());
  if (cursor.place == TraceCursor::Place::kStart) return {Recognition::kBlank};
  if (cursor.place == TraceCursor::Place::kNotJson) return {Recognition::kNo};
  if (notes.own_output) return {Recognition::kOwnOutput};
  if (shows_trace()) return {Recognition::kTrace};

  // Nothing shows a trace yet, so it depends on whether the text is one JSON value. A log is not,
  // even if it opens with `[` or has JSON lines.
  head.remove_prefix(head.find_first_of("[{"));
  std::string unused;
  const Mended value = MendValue(head, &unused);
  const bool whole = value.outcome == Mended::kWhole;
  if (value.outcome == Mended::kBroken || (notes.bare_array && value.bare_word) ||
      (whole && SkipJsonSpace(head, value.size) < head.size())) {
    return {Recognition::kNo};
  }
  const bool other = notes.bare_array ? notes.strangers > 0 : whole || notes.execution_trace;
  if (!other) return {Recognition::kTrace};
  return {Recognition::kRefused,
          "it is JSON, but not a Chrome trace: it has no \"traceEvents\" and is no array of "
          "events. PyTorch writes one with export_chrome_trace()"};
}

class ChromeImport {
 public:
  ChromeImport(TraceFile& file, TraceBuilder& builder)
      : builder_(builder),
        chunks_(file, builder.batch_bytes()),
        own_output_(RecogniseChrome(file.head(), "").verdict == Recognition::kOwnOutput) {}

  absl::Status Run() {
    const auto cut = [&](size_t i) { return Cut(slots_[i]); };
    const auto guess = [&](size_t i) { return ParseOnAGuess(*slots_[i]); };
    const auto append = [&](size_t i) { return Append(*slots_[i]); };
    const auto spill = [&](size_t i) {
      if (slots_[i]->chunk.capacity > kMaxReusedBufferBytes) slots_[i] = nullptr;
      return builder_.Spill();
    };
    RETURN_IF_ERROR(RunPipeline(cut, {{PipelineStage::kAnyOrder, guess},
                                      {PipelineStage::kInOrder, append},
                                      {PipelineStage::kAnyOrder, spill}}));
    RETURN_IF_ERROR(ConcludeTrace(cursor_, notes_));
    builder_.events().diagnostics().Merge(notes_.diagnostics);
    builder_.facts() = {std::string(notes_.Reader()), notes_.base_ns.value_or(0), notes_.rank,
                        notes_.host};
    return absl::OkStatus();
  }

 private:
  // One chunk on its way, with all that parsing it needs.
  struct Slot {
    TextChunk chunk;
    TraceParser parser;
    std::unique_ptr<TraceBatch> events;
    TraceNotes notes;
    std::optional<TraceCursor> start;  // Unset if it was not parsed.
    TraceCursor end;
  };

  absl::StatusOr<PipelineItem> Cut(std::unique_ptr<Slot>& slot) {
    if (slot == nullptr) {
      slot = std::make_unique<Slot>();
      slot->events = builder_.NewBatch();
    }
    RETURN_IF_ERROR(chunks_.Cut(slot->chunk));
    return PipelineItem{slot->chunk.size, slot->chunk.last || not_json_};
  }

  absl::Status ParseOnAGuess(Slot& slot) const {
    const TextChunk& chunk = slot.chunk;
    RETURN_IF_ERROR(chunks_.Fill(slot.chunk));
    slot.start.reset();
    if (chunk.offset == 0) Parse(slot, chunk.text(), TraceCursor());
    if (chunk.starts_at_event) Parse(slot, chunk.text(), TraceCursor::BetweenEvents(chunk.offset));
    return absl::OkStatus();
  }

  void Parse(Slot& slot, absl::string_view text, const TraceCursor& from) const {
    slot.start = slot.end = from;
    slot.notes = {.own_output = own_output_};
    slot.events->Start();
    EventTranslator translator(*slot.events, slot.notes);
    slot.parser.Parse(text, slot.chunk.last, slot.end, slot.notes,
                      [&](const TraceEvent& event) { translator.Add(event); });
    slot.events->Finish();
  }

  absl::Status Append(Slot& slot) {
    if (slot.start == cursor_) {
      unparsed_ = std::string(slot.chunk.text().substr(slot.end.offset - cursor_.offset));
    } else {
      absl::StrAppend(&unparsed_, slot.chunk.text());
      if (unparsed_.size() < retry_bytes_ && !slot.chunk.last) return absl::OkStatus();
      Parse(slot, unparsed_, cursor_);
      unparsed_.erase(0, slot.end.offset - cursor_.offset);
    }
    cursor_ = slot.end;
    not_json_ = cursor_.place == TraceCursor::Place::kNotJson;
    retry_bytes_ = std::min(2 * unparsed_.size(), kMaxEventBytes);
    notes_.Merge(slot.notes);
    return builder_.Append(*slot.events);
  }

  TraceBuilder& builder_;
  ChunkReader chunks_;
  const bool own_output_;
  std::array<std::unique_ptr<Slot>, kPipelineSlots> slots_;
  std::atomic<bool> not_json_ = false;

  // Of the chunks that have been appended.
  TraceNotes notes_;
  TraceCursor cursor_;
  std::string unparsed_;    // The text from the cursor to the end of the last one.
  size_t retry_bytes_ = 0;  // Waiting until it has doubled keeps a huge event linear.
};

}  // namespace

const TraceImporter kChromeImporter = {
    .recognise = RecogniseChrome,
    .import = [](TraceFile& file, TraceBuilder& to) { return ChromeImport(file, to).Run(); },
    .losses = chrome_diagnostics::kLosses};

}  // namespace tracectl
