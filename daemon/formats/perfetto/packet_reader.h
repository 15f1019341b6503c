#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "daemon/formats/trace/trace_importer.h"
#include "daemon/model/diagnostics.h"

namespace tracectl::perfetto {

// Packets that follow one another.
struct PacketChunk {
  struct Packet {
    uint64_t offset;  // Its byte in the file, with all compressed packets before it inflated.
    uint32_t begin;   // In `bytes`.
    uint32_t size;
  };

  std::string bytes;
  std::vector<Packet> packets;
  bool last = false;
};

// Whether `packet` has a field that only Perfetto's packets have. It may be cut.
bool IsEvidentPacket(absl::string_view packet);

// Cuts a file into its packets, and unpacks the compressed ones. After damage it goes on at the
// next packet that is evidently one.
class PacketReader {
 public:
  explicit PacketReader(TraceFile& file) : file_(file) {}

  // Fills `chunk` with about `bytes`.
  absl::Status Read(size_t bytes, PacketChunk& chunk);

  const Diagnostics& diagnostics() const { return diagnostics_; }

 private:
  // Each gives the next packet, if there is one. It lasts until the next call of either.
  absl::StatusOr<std::optional<absl::string_view>> NextOfFile();
  std::optional<absl::string_view> NextInflated();

  // Makes `unread_` that long, unless the file ends first.
  absl::Status Fill(size_t bytes);
  void Pass(size_t bytes);
  absl::Status PassDamage();
  absl::Status PassLargePacket(uint64_t bytes);
  absl::Status Inflate(uint32_t field, absl::string_view compressed);
  uint64_t offset() const { return file_offset_ + inflated_bytes_ - unread_inflated_.size(); }

  TraceFile& file_;
  bool file_ended_ = false;
  std::string buffer_;
  absl::string_view unread_;  // The end of what `buffer_` holds.
  uint64_t file_offset_ = 0;  // Of `unread_`.
  std::string inflated_;
  absl::string_view unread_inflated_;
  uint64_t inflated_bytes_ = 0;
  uint64_t packet_offset_ = 0;  // Of the one that was given last.
  uint64_t false_starts_ = 0;
  Diagnostics diagnostics_;
};

}  // namespace tracectl::perfetto
