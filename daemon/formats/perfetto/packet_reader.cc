#include "daemon/formats/perfetto/packet_reader.h"

#include <zlib.h>
#include <zstd.h>

#include <algorithm>
#include <cstring>
#include <memory>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/match.h"
#include "daemon/formats/perfetto/schema.h"
#include "daemon/formats/protobuf/fields.h"
#include "daemon/formats/protobuf/message_limits.h"
#include "daemon/formats/trace/trace_diagnostics.h"
#include "util/status_macros.h"

namespace tracectl::perfetto {
namespace {

constexpr size_t kReadBytes = 256 << 10;

// Makes room after the first `size` bytes of `out`, unless they are past the limit.
bool MakeRoom(size_t size, std::string& out) {
  if (size == out.size()) out.resize(std::min(2 * size + kReadBytes, wire::kMaxMessageBytes + 1));
  return size <= wire::kMaxMessageBytes;
}

struct Inflated {
  size_t size = 0;
  bool whole = false;
};

Inflated InflateZlib(absl::string_view compressed, std::string& out) {
  z_stream stream = {};
  stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(compressed.data()));
  stream.avail_in = compressed.size();
  constexpr int kZlibOrGzip = MAX_WBITS + 32;
  int result = inflateInit2(&stream, kZlibOrGzip);
  const absl::Cleanup end = [&] { inflateEnd(&stream); };
  while (result == Z_OK && MakeRoom(stream.total_out, out)) {
    stream.next_out = reinterpret_cast<Bytef*>(out.data()) + stream.total_out;
    stream.avail_out = out.size() - stream.total_out;
    result = inflate(&stream, Z_NO_FLUSH);
  }
  return {stream.total_out, result == Z_STREAM_END};
}

Inflated InflateZstd(absl::string_view compressed, std::string& out) {
  const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(),
                                                                     ZSTD_freeDCtx);
  ZSTD_inBuffer input = {compressed.data(), compressed.size(), 0};
  size_t size = 0;
  while (MakeRoom(size, out)) {
    ZSTD_outBuffer output = {out.data(), out.size(), size};
    const size_t result = ZSTD_decompressStream(context.get(), &output, &input);
    size = output.pos;
    if (ZSTD_isError(result)) break;
    if (input.pos == input.size && (result == 0 || size < out.size())) return {size, result == 0};
  }
  return {size, false};
}

wire::Field CompressedIn(absl::string_view packet) {
  for (const wire::Field& field : wire::Fields(packet)) {
    if (field.id == TracePacket::kZlibPackets || field.id == TracePacket::kZstdPackets)
      return field;
  }
  return {};
}

// Each takes control bytes at the right places, so no text passes.
bool IsEvidentField(uint32_t id, absl::string_view body) {
  const auto has_number = [](absl::string_view message, uint32_t id) {
    return wire::Find(message, id).type == protozero::pbf_wire_type::varint;
  };
  switch (id) {
    case TracePacket::kZlibPackets:
      return absl::StartsWith(body, "\x78");
    case TracePacket::kZstdPackets:
      return absl::StartsWith(body, "\x28\xB5\x2F\xFD");
    case TracePacket::kSynchronizationMarker:
      return absl::StartsWith(body, "\x82\x47\x7A\x76\xB2\x8D\x42\xBA");
    case TracePacket::kClockSnapshot: {
      const absl::string_view clock = wire::Find(body, ClockSnapshot::kClock).bytes;
      return has_number(clock, ClockReading::kId) && has_number(clock, ClockReading::kTimestamp);
    }
    case TracePacket::kTrackDescriptor:
      return has_number(body, TrackDescriptor::kUuid);
    case TracePacket::kGpuRenderStageEvent:
      return has_number(body, RenderStageEvent::kDuration);
    case TracePacket::kTrackEvent: {
      const uint64_t type = wire::Find(body, TrackEvent::kType).value;
      return type >= TrackEvent::kBegin && type <= TrackEvent::kCounter;
    }
    default:
      return false;
  }
}

}  // namespace

bool IsEvidentPacket(absl::string_view packet) {
  bool evident = false;
  while (const std::optional<wire::FieldHead> head = wire::HeadOf(packet)) {
    const absl::string_view body = packet.substr(head->size, head->body_size);
    if (!wire::Decodes([&] { evident = IsEvidentField(head->id, body); }) || evident) break;
    packet.remove_prefix(head->size + body.size());
  }
  return evident;
}

absl::Status PacketReader::Read(size_t bytes, PacketChunk& chunk) {
  chunk.bytes.clear();
  chunk.packets.clear();
  chunk.last = false;
  for (const uint64_t end = offset() + bytes; offset() < end;) {
    std::optional<absl::string_view> packet = NextInflated();
    if (!packet) {
      ASSIGN_OR_RETURN(packet, NextOfFile());
      chunk.last = !packet;
      if (chunk.last) break;
      // Whoever decodes the packet notes if it is damaged.
      wire::Field compressed;
      wire::Decodes([&] { compressed = CompressedIn(*packet); });
      if (compressed.id != 0) {
        RETURN_IF_ERROR(Inflate(compressed.id, compressed.bytes));
        continue;
      }
    }
    chunk.packets.emplace_back(packet_offset_, chunk.bytes.size(), packet->size());
    chunk.bytes.append(packet->data(), packet->size());
  }
  return absl::OkStatus();
}

std::optional<absl::string_view> PacketReader::NextInflated() {
  if (unread_inflated_.empty()) return std::nullopt;
  packet_offset_ = offset();
  const std::optional<wire::FieldHead> head = wire::HeadOf(unread_inflated_);
  if (!head || head->id != kPacketField || head->total_size() > unread_inflated_.size()) {
    diagnostics_.Add(wire::kDamagedMessage, {packet_offset_});
    unread_inflated_ = {};
    return std::nullopt;
  }
  const absl::string_view packet = unread_inflated_.substr(head->size, head->body_size);
  unread_inflated_.remove_prefix(head->total_size());
  return packet;
}

absl::StatusOr<std::optional<absl::string_view>> PacketReader::NextOfFile() {
  for (;;) {
    if (unread_.size() < wire::FieldHead::kMaxBytes) RETURN_IF_ERROR(Fill(kReadBytes));
    if (unread_.empty()) return std::nullopt;
    packet_offset_ = offset();
    const std::optional<wire::FieldHead> head = wire::HeadOf(unread_);
    if (unread_[0] != kPacketTag || (!head && unread_.size() >= wire::FieldHead::kMaxBytes)) {
      diagnostics_.Add(wire::kDamagedMessage, {packet_offset_});
      RETURN_IF_ERROR(PassDamage());
      continue;
    }
    if (head && head->body_size > wire::kMaxMessageBytes) {
      diagnostics_.Add(wire::kMessageTooLarge, {packet_offset_});
      RETURN_IF_ERROR(PassLargePacket(head->total_size()));
      continue;
    }
    if (head && unread_.size() < head->total_size()) RETURN_IF_ERROR(Fill(head->total_size()));
    if (!head || unread_.size() < head->total_size()) {
      diagnostics_.Add(trace_diagnostics::kCutShort, {packet_offset_});
      Pass(unread_.size());
      return std::nullopt;
    }
    const absl::string_view packet = unread_.substr(head->size, head->body_size);
    Pass(head->total_size());
    return packet;
  }
}

absl::Status PacketReader::Fill(size_t bytes) {
  if (file_ended_ || unread_.size() >= bytes) return absl::OkStatus();
  const size_t kept = unread_.size();
  if (kept > 0) std::memmove(buffer_.data(), unread_.data(), kept);
  buffer_.resize(std::max(bytes, kept + kReadBytes));
  ASSIGN_OR_RETURN(const size_t read, file_.Read(std::span(buffer_).subspan(kept)));
  file_ended_ = kept + read < buffer_.size();
  unread_ = {buffer_.data(), kept + read};
  return absl::OkStatus();
}

void PacketReader::Pass(size_t bytes) {
  unread_.remove_prefix(bytes);
  file_offset_ += bytes;
}

absl::Status PacketReader::PassLargePacket(uint64_t bytes) {
  while (bytes > 0 && !unread_.empty()) {
    const size_t part = std::min<uint64_t>(bytes, unread_.size());
    Pass(part);
    bytes -= part;
    RETURN_IF_ERROR(Fill(1));
  }
  return absl::OkStatus();
}

absl::Status PacketReader::PassDamage() {
  constexpr size_t kEvidenceBytes = 4 << 10;
  for (Pass(1);;) {
    RETURN_IF_ERROR(Fill(kEvidenceBytes));
    if (unread_.empty()) return absl::OkStatus();
    if (unread_[0] != kPacketTag) {
      Pass(std::min(unread_.find(kPacketTag), unread_.size()));
      continue;
    }
    RETURN_IF_ERROR(wire::CheckDamage(++false_starts_));
    const absl::string_view start = unread_.substr(0, kEvidenceBytes);
    const std::optional<wire::FieldHead> head = wire::HeadOf(start);
    if (head && (head->total_size() >= start.size() || start[head->total_size()] == kPacketTag) &&
        IsEvidentPacket(start.substr(head->size, head->body_size))) {
      return absl::OkStatus();
    }
    Pass(1);
  }
}

absl::Status PacketReader::Inflate(uint32_t field, absl::string_view compressed) {
  const Inflated inflated = field == TracePacket::kZlibPackets ? InflateZlib(compressed, inflated_)
                                                               : InflateZstd(compressed, inflated_);
  inflated_bytes_ += inflated.size;
  if (inflated.size > wire::kMaxMessageBytes) {
    diagnostics_.Add(wire::kMessageTooLarge, {packet_offset_});
  } else if (inflated.whole) {
    unread_inflated_ = {inflated_.data(), inflated.size};
  } else {
    diagnostics_.Add(wire::kDamagedMessage, {packet_offset_});
  }
  RETURN_IF_ERROR(wire::CheckDamage(diagnostics_.Count(wire::kDamagedMessage)));
  return wire::CheckExpansion(file_offset_, inflated_bytes_);
}

}  // namespace tracectl::perfetto
