#pragma once

#include <cstdint>
#include <protozero/pbf_writer.hpp>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"

// Writes Protocol Buffers a field at a time; fields joined with + are a message. Tests give the
// numbers of the formats' own schemas, so that they do not share a mistake with the importers.

namespace tracectl::wire_bytes {

inline std::string Number(uint32_t id, uint64_t value) {
  std::string field;
  protozero::pbf_writer(field).add_uint64(id, value);
  return field;
}

inline std::string Fixed(uint32_t id, uint64_t value) {
  std::string field;
  protozero::pbf_writer(field).add_fixed64(id, value);
  return field;
}

inline std::string Real(uint32_t id, double value) {
  std::string field;
  protozero::pbf_writer(field).add_double(id, value);
  return field;
}

// What comes before the `size` bytes of a field.
inline std::string Head(uint32_t id, uint64_t size) {
  std::string head;
  protozero::add_varint_to_buffer(
      &head, protozero::tag_and_type(id, protozero::pbf_wire_type::length_delimited));
  protozero::add_varint_to_buffer(&head, size);
  return head;
}

inline std::string Bytes(uint32_t id, absl::string_view bytes) {
  return Head(id, bytes.size()).append(bytes.data(), bytes.size());
}

// Of XPlane: an event of a line, one of its stats, and a plane's table of either's names, whose ids
// count from 1.
inline std::string XEvent(uint64_t type, int64_t offset_ps, int64_t duration_ps,
                          const std::string& stats = "") {
  return Bytes(4, Number(1, type) + Number(2, offset_ps) + Number(3, duration_ps) + stats);
}
inline std::string XStat(uint64_t type, const std::string& value) {
  return Bytes(4, Number(1, type) + value);
}
inline std::string XNames(uint32_t table, const std::vector<std::string>& names) {
  std::string entries;
  for (size_t i = 0; i < names.size(); ++i) {
    entries += Bytes(table, Number(1, i + 1) + Bytes(2, Number(1, i + 1) + Bytes(2, names[i])));
  }
  return entries;
}

// Of Perfetto: a packet of the first sequence, one with a track event, and an interned name.
inline std::string Packet(const std::string& fields) { return Bytes(1, Number(10, 1) + fields); }
inline std::string EventPacket(uint64_t time, uint64_t type, uint64_t track,
                               const std::string& fields = "") {
  return Packet(Number(8, time) + Bytes(11, Number(9, type) + Number(11, track) + fields));
}
inline std::string InternedName(uint32_t table, uint64_t iid, absl::string_view name) {
  return Bytes(table, Number(1, iid) + Bytes(2, name));
}

}  // namespace tracectl::wire_bytes
