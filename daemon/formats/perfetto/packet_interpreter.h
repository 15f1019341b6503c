#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "daemon/formats/perfetto/clocks.h"
#include "daemon/formats/perfetto/interned_names.h"
#include "daemon/formats/perfetto/packet_reader.h"
#include "daemon/formats/perfetto/placed_event.h"
#include "daemon/formats/perfetto/schema.h"
#include "daemon/formats/perfetto/track_tree.h"
#include "daemon/formats/protobuf/fields.h"
#include "daemon/formats/trace/trace_builder.h"
#include "daemon/model/diagnostics.h"

namespace tracectl::perfetto {

inline constexpr DiagnosticKind kLostPackets = {
    "lost_packets", Severity::kSkipped,
    "the recorder lost packets, and with them the names or times of those that follow; record with "
    "a larger buffer"};

// Follows what packets leave for later ones: names, defaults, clocks and tracks. This must see the
// packets in order, so it does no more than give each event its time and place.
class PacketInterpreter {
 public:
  // Replaces `placed` with the events of the next chunk. They point into it.
  absl::Status Interpret(const PacketChunk& chunk, PlacedEvents& placed);

  // Tells `builder` what only the whole file shows. InvalidArgument if that has no events.
  absl::Status Conclude(const Diagnostics& of_reader, TraceBuilder& builder);

 private:
  // The tracks of the counters whose values ride on other events.
  struct ExtraTracks {
    static ExtraTracks In(absl::string_view track_event);

    std::vector<uint64_t> whole;
    std::vector<uint64_t> real;
  };
  struct GpuCounterNames {
    // Returns how many bytes the GpuCounterDescriptor added.
    uint64_t Add(absl::string_view descriptor);

    std::optional<uint64_t> gpu;
    absl::flat_hash_map<uint64_t, std::string> by_id;
  };
  // What one writer's packets share until it clears that.
  struct Sequence {
    bool intact = false;  // It has been cleared, and has lost nothing since.
    uint32_t clock_id = kBootTime;
    uint64_t track_uuid = 0;
    ExtraTracks extra_tracks;
    std::shared_ptr<InternedNames> names;
    uint64_t names_chunk = 0;  // Only that chunk may add to the top layer.
    absl::flat_hash_map<uint64_t, GpuCounterNames> gpu_counters;
    uint64_t bytes = 0;
  };
  struct Packet {
    uint64_t offset = 0;
    Writer writer;
    std::optional<uint64_t> timestamp;
    std::optional<uint32_t> clock_id;
    uint64_t flags = 0;
    bool follows_loss = false;
    bool has_interned_data = false;
    std::optional<absl::string_view> defaults;
    wire::Field content;
  };

  void InterpretPacket(absl::string_view bytes, uint64_t offset, PlacedEvents& placed);
  static Packet ReadPacket(absl::string_view bytes, uint64_t offset);
  Sequence& UpdateSequence(const Packet& packet, absl::string_view bytes);
  void Intern(const wire::Field& entry, Sequence& sequence);
  void Charge(Sequence& sequence, uint64_t bytes);
  void ReadServiceEvent(absl::string_view event);

  void PlaceTrackEvent(const Packet& packet, const Sequence& sequence, PlacedEvent event,
                       bool has_time, PlacedEvents& placed);
  void PlaceExtraSamples(const Sequence& sequence, const PlacedEvent& event, PlacedEvents& placed);
  void PlaceSample(uint64_t uuid, double value, PlacedEvent event, PlacedEvents& placed);
  void PlaceGpuWork(const Packet& packet, PlacedEvent event, bool has_time, PlacedEvents& placed);
  void PlaceGpuSamples(const Packet& packet, const Sequence& sequence, PlacedEvent event,
                       bool has_time, PlacedEvents& placed);
  // `name` must outlast this object.
  void NoteUnread(absl::string_view name, uint64_t offset);

  absl::flat_hash_map<std::pair<uint32_t, uint32_t>, Sequence> sequences_;
  Clocks clocks_;
  TrackTree tracks_;
  GpuCounterNames gpu_counters_;  // Those that belong to no sequence.
  uint64_t table_bytes_ = 0;      // Of the sequences and `gpu_counters_`.
  uint64_t chunks_ = 0;
  uint64_t events_ = 0;
  uint64_t end_offset_ = 0;

  // Perfetto's service writes whole packets, so only its own notes show that more is to come.
  struct {
    bool started = false;
    bool stopped = false;
    bool more_to_come = false;
  } service_;

  Diagnostics diagnostics_;
  struct Unread {
    uint64_t count = 0;
    uint64_t first_offset = 0;
  };
  std::map<absl::string_view, Unread> unread_;
};

}  // namespace tracectl::perfetto
