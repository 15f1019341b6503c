#include "daemon/formats/perfetto/perfetto_importer.h"

#include <array>
#include <atomic>
#include <memory>
#include <optional>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "daemon/formats/perfetto/event_decoder.h"
#include "daemon/formats/perfetto/packet_interpreter.h"
#include "daemon/formats/perfetto/packet_reader.h"
#include "daemon/formats/perfetto/schema.h"
#include "daemon/formats/protobuf/fields.h"
#include "daemon/formats/protobuf/message_limits.h"
#include "util/parallel.h"
#include "util/status_macros.h"

namespace tracectl::perfetto {
namespace {

constexpr DiagnosticKind kLosses[] = {wire::kDamagedMessage, wire::kMessageTooLarge, kLostPackets};

// Many files are a list of messages in field 1, so one must be evidently a packet, and all up to it
// sound. Only a name can tell if the first packets are too large for that, or cut.
Recognition RecognisePerfetto(absl::string_view head, absl::string_view file_name) {
  if (head.empty() || head[0] != kPacketTag) return {};
  absl::ConsumeSuffix(&file_name, ".gz");
  if (absl::EndsWith(file_name, ".pftrace") || absl::EndsWith(file_name, ".perfetto-trace")) {
    return {Recognition::kTrace};
  }
  while (!head.empty() && head[0] == kPacketTag) {
    const std::optional<wire::FieldHead> field = wire::HeadOf(head);
    if (!field) break;
    const absl::string_view packet = head.substr(field->size, field->body_size);
    const bool cut = packet.size() < field->body_size;
    if (!cut && !wire::Decodes([&] { wire::Find(packet, /*id=*/0); })) break;
    if (IsEvidentPacket(packet)) return {Recognition::kTrace};
    head.remove_prefix(field->size + packet.size());
  }
  return {};
}

class PerfettoImport {
 public:
  PerfettoImport(TraceFile& file, TraceBuilder& builder) : reader_(file), builder_(builder) {}

  absl::Status Run() {
    const auto read = [&](size_t i) { return Read(slots_[i]); };
    const auto place = [&](size_t i) {
      return interpreter_.Interpret(slots_[i].chunk, slots_[i].placed);
    };
    const auto decode = [&](size_t i) { return Decode(slots_[i]); };
    const auto append = [&](size_t i) { return builder_.Append(*slots_[i].events); };
    const auto spill = [&](size_t) { return builder_.Spill(); };
    RETURN_IF_ERROR(RunPipeline(read, {{PipelineStage::kInOrder, place},
                                       {PipelineStage::kAnyOrder, decode},
                                       {PipelineStage::kInOrder, append},
                                       {PipelineStage::kAnyOrder, spill}}));
    return interpreter_.Conclude(reader_.diagnostics(), builder_);
  }

 private:
  // One chunk on its way.
  struct Slot {
    PacketChunk chunk;
    PlacedEvents placed;
    std::unique_ptr<TraceBatch> events;
  };

  absl::StatusOr<PipelineItem> Read(Slot& slot) {
    if (slot.events == nullptr) slot.events = builder_.NewBatch();
    RETURN_IF_ERROR(reader_.Read(builder_.batch_bytes(), slot.chunk));
    // Its events take several times the room of its packets.
    return PipelineItem{8 * slot.chunk.bytes.size(), slot.chunk.last};
  }

  absl::Status Decode(Slot& slot) {
    slot.events->Start();
    EventDecoder decoder(*slot.events);
    uint64_t text_bytes = 0;
    for (const PlacedEvent& event : slot.placed.events) {
      if (!wire::Decodes([&] { text_bytes += decoder.Add(event); })) {
        slot.events->diagnostics().Add(wire::kDamagedMessage, {event.offset});
        RETURN_IF_ERROR(wire::CheckDamage(++damaged_events_));
      }
      if (text_bytes > ArgsWriter::kMaxBytes || &event == &slot.placed.events.back()) {
        RETURN_IF_ERROR(
            wire::CheckExpansion(event.offset, text_bytes_ += std::exchange(text_bytes, 0)));
      }
    }
    slot.events->Finish();
    return absl::OkStatus();
  }

  PacketReader reader_;
  PacketInterpreter interpreter_;
  TraceBuilder& builder_;
  std::array<Slot, kPipelineSlots> slots_;
  std::atomic<uint64_t> text_bytes_ = 0;
  std::atomic<uint64_t> damaged_events_ = 0;
};

}  // namespace
}  // namespace tracectl::perfetto

const tracectl::TraceImporter tracectl::kPerfettoImporter = {
    .recognise = perfetto::RecognisePerfetto,
    .import = [](TraceFile& file,
                 TraceBuilder& to) { return perfetto::PerfettoImport(file, to).Run(); },
    .losses = perfetto::kLosses};
