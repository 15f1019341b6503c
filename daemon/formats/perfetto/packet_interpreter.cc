#include "daemon/formats/perfetto/packet_interpreter.h"

#include <bit>
#include <span>

#include "absl/strings/str_cat.h"
#include "daemon/formats/protobuf/message_limits.h"
#include "daemon/formats/trace/trace_diagnostics.h"
#include "util/status_macros.h"
#include "util/text/utf8.h"

namespace tracectl::perfetto {
namespace {

// What a map takes for an entry, beside its text.
constexpr size_t kNameEntryBytes = 128;
constexpr size_t kSequenceEntryBytes = 512;
// Of one event. Perfetto's own reader takes no more.
constexpr size_t kMaxExtraSamples = 8;

// What Perfetto calls the kinds of packet that are not imported.
absl::string_view NameOfContent(uint32_t field) {
  constexpr std::pair<uint32_t, absl::string_view> kNames[] = {
      {1, "ftrace_events"},
      {2, "process_tree"},
      {5, "chrome_events"},
      {7, "sys_stats"},
      {9, "process_stats"},
      {34, "ftrace_stats"},
      {37, "profile_packet"},
      {38, "battery"},
      {39, "android_log"},
      {40, "power_rails"},
      {43, "process_descriptor"},
      {44, "thread_descriptor"},
      {46, "trigger"},
      {50, "compressed_packets"},
      {51, "chrome_metadata"},
      {54, "streaming_profile_packet"},
      {57, "graphics_frame_event"},
      {62, "vulkan_memory_event"},
      {63, "gpu_log"},
      {65, "vulkan_api_event"},
      {66, "perf_sample"},
      {67, "cpu_info"},
      {71, "gpu_mem_total_event"},
      {73, "memory_tracker_snapshot"},
      {90, "track_event_range_of_interest"},
      {117, "generic_kernel_task_state_event"},
      {126, "trace_attributes"},
      {128, "gpu_info"},
      {129, "generic_gpu_frequency_event"},
      {132, "journald_event"},
      {133, "zstd_compressed_packets"},
      {135, "stack_sample"}};
  for (const auto& [id, name] : kNames) {
    if (id == field) return name;
  }
  return "other_packets";
}

// Chrome's older events have a phase letter in the place of a type.
std::optional<PlacedEvent::Kind> KindOf(uint64_t type, uint64_t phase) {
  if (type == TrackEvent::kBegin) return PlacedEvent::kBegin;
  if (type == TrackEvent::kEnd) return PlacedEvent::kEnd;
  if (type == TrackEvent::kInstant) return PlacedEvent::kInstant;
  if (type == TrackEvent::kCounter) return PlacedEvent::kSample;
  if (phase == 'B') return PlacedEvent::kBegin;
  if (phase == 'E') return PlacedEvent::kEnd;
  if (phase == 'X') return PlacedEvent::kSlice;
  if (phase == 'I' || phase == 'i' || phase == 'R' || phase == 'n') return PlacedEvent::kInstant;
  return std::nullopt;
}

// The builder and the clocks take the result for out of range if it does not fit.
uint64_t MicrosToNanos(uint64_t micros) {
  return micros > UINT64_MAX / 1000 ? INT64_MAX + uint64_t{1} : micros * 1000;
}

}  // namespace

absl::Status PacketInterpreter::Interpret(const PacketChunk& chunk, PlacedEvents& placed) {
  placed.events.clear();
  placed.names.clear();
  ++chunks_;
  for (const auto& [offset, begin, size] : chunk.packets) {
    const absl::string_view bytes(chunk.bytes.data() + begin, size);
    if (!wire::Decodes([&] { InterpretPacket(bytes, offset, placed); })) {
      diagnostics_.Add(wire::kDamagedMessage, {offset});
      RETURN_IF_ERROR(wire::CheckDamage(diagnostics_.Count(wire::kDamagedMessage)));
    }
    end_offset_ = offset + size;
  }
  events_ += placed.events.size();
  return wire::CheckTableBytes(table_bytes_ + tracks_.bytes() + clocks_.size() * kNameEntryBytes +
                               sequences_.size() * kSequenceEntryBytes);
}

PacketInterpreter::Packet PacketInterpreter::ReadPacket(absl::string_view bytes, uint64_t offset) {
  Packet packet = {.offset = offset};
  for (const wire::Field& field : wire::Fields(bytes)) {
    switch (field.id) {
      case TracePacket::kTimestamp:
        packet.timestamp = field.value;
        break;
      case TracePacket::kClockId:
        if (field.value != 0) packet.clock_id = field.value;
        break;
      case TracePacket::kSequenceId:
        packet.writer.sequence = field.value;
        break;
      case TracePacket::kMachineId:
        packet.writer.machine = field.value;
        break;
      case TracePacket::kSequenceFlags:
        packet.flags |= field.value;
        break;
      case TracePacket::kStateCleared:
        if (field.value != 0) packet.flags |= TracePacket::kClearsState;
        break;
      case TracePacket::kPreviousPacketDropped:
        packet.follows_loss = field.value != 0;
        break;
      case TracePacket::kInternedData:
        packet.has_interned_data = true;
        break;
      case TracePacket::kDefaults:
        packet.defaults = field.bytes;
        break;
      default:
        if (field.has_bytes()) packet.content = field;
    }
  }
  return packet;
}

void PacketInterpreter::InterpretPacket(absl::string_view bytes, uint64_t offset,
                                        PlacedEvents& placed) {
  const Packet packet = ReadPacket(bytes, offset);
  const Sequence& sequence = UpdateSequence(packet, bytes);
  const absl::string_view content = packet.content.bytes;
  if (packet.content.id == TracePacket::kClockSnapshot) {
    return clocks_.AddSnapshot(packet.writer, content);
  }
  // Any packet advances an incremental clock.
  const uint32_t clock_id = packet.clock_id.value_or(sequence.clock_id);
  std::optional<int64_t> time_ns;
  if (packet.timestamp) time_ns = clocks_.Convert(packet.writer, clock_id, *packet.timestamp);

  switch (packet.content.id) {
    case TracePacket::kTrackEvent:
    case TracePacket::kGpuRenderStageEvent:
    case TracePacket::kGpuCounterEvent:
      break;
    case TracePacket::kTrackDescriptor:
      return tracks_.AddDescriptor(packet.writer.machine, content);
    case TracePacket::kSystemInfo:
      return tracks_.NameMachine(packet.writer.machine,
                                 wire::Find(content, SystemInfo::kMachineName).bytes);
    case TracePacket::kServiceEvent:
      return ReadServiceEvent(content);
    case TracePacket::kTraceStats:  // They also end a copy that was taken while recording.
      service_.more_to_come = false;
      return;
    case 0:
    case TracePacket::kTraceConfig:
    case TracePacket::kSynchronizationMarker:
    case TracePacket::kExtensionDescriptor:
    case TracePacket::kTraceUuid:
    case TracePacket::kTraceProvenance:
      return;
    default:
      return NoteUnread(NameOfContent(packet.content.id), offset);
  }

  service_.more_to_come = service_.started;
  if ((packet.flags & TracePacket::kNeedsState) && !sequence.intact) {
    return diagnostics_.Add(kLostPackets, {offset});
  }
  if (sequence.names && (placed.names.empty() || placed.names.back() != sequence.names)) {
    placed.names.push_back(sequence.names);
  }
  const PlacedEvent event = {.offset = offset,
                             .time_ns = time_ns.value_or(0),
                             .names = sequence.names.get(),
                             .message = content};
  if (packet.content.id == TracePacket::kTrackEvent) {
    PlaceTrackEvent(packet, sequence, event, time_ns.has_value(), placed);
  } else if (packet.content.id == TracePacket::kGpuCounterEvent) {
    PlaceGpuSamples(packet, sequence, event, time_ns.has_value(), placed);
  } else {
    PlaceGpuWork(packet, event, time_ns.has_value(), placed);
  }
}

PacketInterpreter::Sequence& PacketInterpreter::UpdateSequence(const Packet& packet,
                                                               absl::string_view bytes) {
  const auto [entry, is_new] =
      sequences_.try_emplace({packet.writer.machine, packet.writer.sequence});
  Sequence& sequence = entry->second;
  // A sequence's first packet claims a loss as a matter of course.
  if (packet.follows_loss && !is_new) {
    diagnostics_.Add(kLostPackets, {packet.offset});
    sequence.intact = false;
  }
  if (packet.flags & TracePacket::kClearsState) {
    table_bytes_ -= sequence.bytes;
    sequence = {.intact = true};
  }
  if (packet.defaults) {
    const uint32_t clock_id = wire::Find(*packet.defaults, PacketDefaults::kClockId).value;
    const absl::string_view event = wire::Find(*packet.defaults, PacketDefaults::kTrackEvent).bytes;
    sequence.clock_id = clock_id != 0 ? clock_id : uint32_t{kBootTime};
    sequence.track_uuid = wire::Find(event, TrackEvent::kTrackUuid).value;
    sequence.extra_tracks = ExtraTracks::In(event);
    Charge(sequence, event.size() * sizeof(uint64_t));
  }
  if (!packet.has_interned_data) return sequence;
  for (const wire::Field& data : wire::Fields(bytes)) {
    if (data.id != TracePacket::kInternedData) continue;
    for (const wire::Field& field : wire::Fields(data.bytes)) Intern(field, sequence);
  }
  return sequence;
}

void PacketInterpreter::Charge(Sequence& sequence, uint64_t bytes) {
  sequence.bytes += bytes;
  table_bytes_ += bytes;
}

void PacketInterpreter::Intern(const wire::Field& entry, Sequence& sequence) {
  const auto find = [&](uint32_t id) { return wire::Find(entry.bytes, id); };
  absl::string_view text;
  switch (entry.id) {
    case InternedData::kGpuCounterDescriptors: {
      GpuCounterNames& names = sequence.gpu_counters[find(InternedEntry::kIid).value];
      if (const wire::Field gpu = find(InternedEntry::kGpuId); gpu.id != 0) names.gpu = gpu.value;
      return Charge(sequence, kNameEntryBytes + names.Add(find(InternedEntry::kContent).bytes));
    }
    case InternedData::kKernels:
      text = find(InternedEntry::kDemangledName).bytes;
      break;
    case InternedData::kCategories:
    case InternedData::kEventNames:
    case InternedData::kAnnotationNames:
    case InternedData::kAnnotationStrings:
    case InternedData::kGpuSpecifications:
    case InternedData::kKernelArgNames:
      break;
    default:
      return;
  }
  if (text.empty()) text = find(InternedEntry::kContent).bytes;
  const uint64_t iid = find(InternedEntry::kIid).value;
  if (sequence.names && sequence.names->Find(entry.id, iid) == text) return;
  if (std::exchange(sequence.names_chunk, chunks_) != chunks_) {
    sequence.names = std::make_shared<InternedNames>(sequence.names);
  }
  sequence.names->Add(entry.id, iid, ToValidUtf8(text));
  Charge(sequence, kNameEntryBytes + text.size());
}

uint64_t PacketInterpreter::GpuCounterNames::Add(absl::string_view descriptor) {
  uint64_t bytes = 0;
  for (const wire::Field& spec : wire::Fields(descriptor)) {
    if (spec.id != GpuCounterDescriptor::kSpec) continue;
    const absl::string_view name = wire::Find(spec.bytes, GpuCounterSpec::kName).bytes;
    const uint64_t id = wire::Find(spec.bytes, GpuCounterSpec::kId).value;
    if (by_id.try_emplace(id, Utf8Prefix(name, kMaxTrackNameBytes)).second)
      bytes += kNameEntryBytes + name.size();
  }
  return bytes;
}

PacketInterpreter::ExtraTracks PacketInterpreter::ExtraTracks::In(absl::string_view track_event) {
  ExtraTracks tracks;
  for (const wire::Field& field : wire::Fields(track_event)) {
    if (field.id != TrackEvent::kExtraTrack && field.id != TrackEvent::kExtraRealTrack) continue;
    std::vector<uint64_t>& uuids = field.id == TrackEvent::kExtraTrack ? tracks.whole : tracks.real;
    field.ForEachVarint([&](uint64_t uuid) { uuids.push_back(uuid); });
  }
  return tracks;
}

void PacketInterpreter::ReadServiceEvent(absl::string_view event) {
  for (const wire::Field& field : wire::Fields(event)) {
    if (field.id == ServiceEvent::kStarted) service_ = {.started = true, .more_to_come = true};
    if (field.id == ServiceEvent::kDisabled) service_.stopped = true;
    if (field.id == ServiceEvent::kBuffersRead && service_.stopped) service_.more_to_come = false;
  }
}

void PacketInterpreter::PlaceTrackEvent(const Packet& packet, const Sequence& sequence,
                                        PlacedEvent event, bool has_time, PlacedEvents& placed) {
  uint64_t type = 0;
  uint64_t phase = 0;
  bool has_extra_values = false;
  event.track_uuid = sequence.track_uuid;
  for (const wire::Field& field : wire::Fields(event.message)) {
    switch (field.id) {
      case TrackEvent::kType:
        type = field.value;
        break;
      case TrackEvent::kTrackUuid:
        event.track_uuid = field.value;
        break;
      case TrackEvent::kValue:
        event.value = field.integer();
        break;
      case TrackEvent::kRealValue:
        event.value = field.real();
        break;
      case TrackEvent::kExtraValue:
      case TrackEvent::kExtraRealValue:
        has_extra_values = true;
        break;
      case TrackEvent::kLegacyEvent:
        phase = wire::Find(field.bytes, LegacyEvent::kPhase).value;
        event.dur_ns = MicrosToNanos(wire::Find(field.bytes, LegacyEvent::kDurationUs).value);
        break;
      case TrackEvent::kAbsoluteUs: {
        const auto time_ns = clocks_.Convert(packet.writer, kMonotonic, MicrosToNanos(field.value));
        has_time = time_ns.has_value();
        event.time_ns = time_ns.value_or(0);
        break;
      }
      default:
        break;
    }
  }
  const std::optional<PlacedEvent::Kind> kind = KindOf(type, phase);
  if (!kind) return NoteUnread(phase != 0 ? "legacy_event" : "track_event_type", event.offset);
  if (!has_time) return diagnostics_.Add(trace_diagnostics::kBadTime, {event.offset});
  if (has_extra_values) PlaceExtraSamples(sequence, event, placed);
  if (kind == PlacedEvent::kSample)
    return PlaceSample(event.track_uuid, event.value, event, placed);
  event.kind = *kind;
  event.place = &tracks_.PlaceOfSlices(event.track_uuid);
  placed.events.push_back(event);
}

void PacketInterpreter::PlaceExtraSamples(const Sequence& sequence, const PlacedEvent& event,
                                          PlacedEvents& placed) {
  const ExtraTracks own = ExtraTracks::In(event.message);
  std::span<const uint64_t> whole = own.whole.empty() ? sequence.extra_tracks.whole : own.whole;
  std::span<const uint64_t> real = own.real.empty() ? sequence.extra_tracks.real : own.real;
  size_t room = kMaxExtraSamples;
  const auto place = [&](std::span<const uint64_t>& uuids, double value) {
    if (uuids.empty() || room == 0) return NoteUnread("extra_counter_values", event.offset);
    PlaceSample(uuids.front(), value, event, placed);
    uuids = uuids.subspan(1);
    --room;
  };
  for (const wire::Field& field : wire::Fields(event.message)) {
    if (field.id == TrackEvent::kExtraValue) {
      field.ForEachVarint([&](uint64_t value) { place(whole, static_cast<int64_t>(value)); });
    } else if (field.id == TrackEvent::kExtraRealValue) {
      field.ForEachFixed64([&](uint64_t bits) { place(real, std::bit_cast<double>(bits)); });
    }
  }
}

void PacketInterpreter::PlaceSample(uint64_t uuid, double value, PlacedEvent event,
                                    PlacedEvents& placed) {
  const auto [place, counter] = tracks_.PlaceOfSamples(uuid);
  // There is one with each begin and end, and it only ever rises.
  if (counter->built_in) return NoteUnread("thread_time", event.offset);
  if (counter->total) value = *counter->total += value;
  event.kind = PlacedEvent::kSample;
  event.value = value * counter->multiplier;
  event.place = place;
  placed.events.push_back(event);
}

void PacketInterpreter::PlaceGpuWork(const Packet& packet, PlacedEvent event, bool has_time,
                                     PlacedEvents& placed) {
  uint64_t gpu = 0;
  wire::Field queue;
  for (const wire::Field& field : wire::Fields(event.message)) {
    if (field.id == RenderStageEvent::kDuration) event.dur_ns = field.integer();
    if (field.id == RenderStageEvent::kGpuId) gpu = field.value;
    if (field.id == RenderStageEvent::kWaitId) NoteUnread("event_wait_ids", event.offset);
    if (field.id == RenderStageEvent::kQueueIid || field.id == RenderStageEvent::kQueueId) {
      queue = field;
    }
  }
  if (queue.id == 0) return NoteUnread("gpu_render_stage_specifications", event.offset);
  if (!has_time) return diagnostics_.Add(trace_diagnostics::kBadTime, {event.offset});
  std::optional<absl::string_view> name;
  if (queue.id == RenderStageEvent::kQueueIid && event.names != nullptr) {
    name = event.names->Find(InternedData::kGpuSpecifications, queue.value);
  }
  event.kind = PlacedEvent::kGpuWork;
  event.place = &tracks_.PlaceOnGpu(packet.writer.machine, gpu,
                                    name ? std::string(Utf8Prefix(*name, kMaxTrackNameBytes))
                                         : absl::StrCat("queue ", queue.value));
  placed.events.push_back(event);
}

void PacketInterpreter::PlaceGpuSamples(const Packet& packet, const Sequence& sequence,
                                        PlacedEvent event, bool has_time, PlacedEvents& placed) {
  table_bytes_ += gpu_counters_.Add(wire::Find(event.message, GpuCounterEvent::kDescriptor).bytes);
  const wire::Field iid = wire::Find(event.message, GpuCounterEvent::kDescriptorIid);
  const auto interned = sequence.gpu_counters.find(iid.value);
  const GpuCounterNames& names =
      iid.id != 0 && interned != sequence.gpu_counters.end() ? interned->second : gpu_counters_;
  const uint64_t gpu = names.gpu.value_or(wire::Find(event.message, GpuCounterEvent::kGpuId).value);

  event.kind = PlacedEvent::kSample;
  for (const wire::Field& counter : wire::Fields(event.message)) {
    if (counter.id != GpuCounterEvent::kCounter) continue;
    if (!has_time) return diagnostics_.Add(trace_diagnostics::kBadTime, {event.offset});
    const uint64_t id = wire::Find(counter.bytes, GpuCounter::kId).value;
    const wire::Field whole = wire::Find(counter.bytes, GpuCounter::kValue);
    event.value = whole.id != 0 ? static_cast<double>(whole.integer())
                                : wire::Find(counter.bytes, GpuCounter::kRealValue).real();
    const auto name = names.by_id.find(id);
    event.place = &tracks_.PlaceOnGpu(
        packet.writer.machine, gpu,
        name != names.by_id.end() ? name->second : absl::StrCat("counter ", id));
    placed.events.push_back(event);
  }
}

void PacketInterpreter::NoteUnread(absl::string_view name, uint64_t offset) {
  ++unread_.try_emplace(name, Unread{.first_offset = offset}).first->second.count;
}

absl::Status PacketInterpreter::Conclude(const Diagnostics& of_reader, TraceBuilder& builder) {
  diagnostics_.Merge(of_reader);
  if (service_.more_to_come && of_reader.all().empty()) {
    diagnostics_.Add(trace_diagnostics::kCutShort, {end_offset_});
  }
  if (events_ == 0) {
    std::string cause = "record with the data source track_event, and some categories enabled";
    if (!diagnostics_.all().empty()) cause = diagnostics_.all().front().meaning;
    for (const auto& [name, unread] : unread_) absl::StrAppend(&cause, "; it has ", name);
    return absl::InvalidArgumentError(
        absl::StrCat("the Perfetto trace has no track events and no GPU events; ", cause));
  }
  for (const auto& [name, unread] : unread_) {
    diagnostics_.Add({absl::StrCat("unread_", name),
                      Severity::kNote,
                      absl::StrCat("Perfetto's ", name, " is not imported"),
                      unread.count,
                      {unread.first_offset}});
  }
  tracks_.Describe(builder);
  builder.events().diagnostics().Merge(diagnostics_);
  builder.facts() = {.reader = "perfetto", .base_ns = clocks_.BaseNs()};
  return absl::OkStatus();
}

}  // namespace tracectl::perfetto
