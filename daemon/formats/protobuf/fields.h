#pragma once

#include <bit>
#include <cstdint>
#include <iterator>
#include <optional>
#include <protozero/pbf_reader.hpp>

#include "absl/strings/string_view.h"

// Reads Protocol Buffers in place, with protozero. A schema is an enum of field numbers.

namespace tracectl::wire {

// A field of the wrong type reads as 0, or as no bytes.
struct Field {
  bool has_bytes() const { return type == protozero::pbf_wire_type::length_delimited; }
  int64_t integer() const { return static_cast<int64_t>(value); }
  double real() const { return std::bit_cast<double>(value); }

  // The values of a repeated field, packed or not.
  template <typename Visit>
  void ForEachVarint(const Visit& visit) const {
    if (!has_bytes()) return visit(value);
    for (const char* at = bytes.begin(); at != bytes.end();) {
      visit(protozero::decode_varint(&at, bytes.end()));
    }
  }
  template <typename Visit>
  void ForEachFixed64(const Visit& visit) const {
    if (!has_bytes()) return visit(value);
    protozero::const_fixed_iterator<uint64_t> packed(bytes.data());
    for (size_t left = bytes.size() / sizeof value; left > 0; --left) visit(*packed++);
  }

  uint32_t id = 0;  // 0 if it is absent.
  protozero::pbf_wire_type type = protozero::pbf_wire_type::unknown;
  uint64_t value = 0;
  absl::string_view bytes;
};

// The fields of a message, for one range-based loop. It throws at damage, so use it in Decodes().
class Fields {
 public:
  explicit Fields(absl::string_view message) : reader_(message.data(), message.size()) {}

  [[gnu::always_inline]] Fields begin() const { return ++Fields(*this); }
  std::default_sentinel_t end() const { return {}; }
  bool operator==(std::default_sentinel_t) const { return field_.id == 0; }
  const Field& operator*() const { return field_; }

  [[gnu::always_inline, gnu::flatten]] Fields& operator++() {
    field_ = {};
    if (!reader_.next()) return *this;
    field_.id = reader_.tag();
    field_.type = reader_.wire_type();
    if (field_.type == protozero::pbf_wire_type::varint) {
      field_.value = reader_.get_uint64();
    } else if (field_.has_bytes()) {
      const protozero::data_view view = reader_.get_view();
      field_.bytes = {view.data(), view.size()};
    } else if (field_.type == protozero::pbf_wire_type::fixed64) {
      field_.value = reader_.get_fixed64();
    } else {
      field_.value = reader_.get_fixed32();
    }
    return *this;
  }

 private:
  protozero::pbf_reader reader_;
  Field field_;
};

// The first field with that number. Throws like Fields.
inline Field Find(absl::string_view message, uint32_t id) {
  for (const Field& field : Fields(message)) {
    if (field.id == id) return field;
  }
  return {};
}

// Calls `decode`, and returns false if that met damage. No exception gets past here.
template <typename Decode>
bool Decodes(const Decode& decode) {
  try {
    decode();
    return true;
  } catch (const protozero::exception&) {
    return false;
  }
}

// How a field begins, for those that may be cut or too large to hold.
struct FieldHead {
  static constexpr size_t kMaxBytes = 20;

  uint64_t total_size() const { return size + body_size; }

  uint32_t id = 0;
  bool has_bytes = false;
  uint32_t size = 0;  // All of the field, unless it has bytes.
  uint64_t body_size = 0;
};

// Unset if `bytes` end within the head, or begin no field.
inline std::optional<FieldHead> HeadOf(absl::string_view bytes) {
  constexpr uint64_t kLargestBody = uint64_t{1} << 56;  // Sums of offsets cannot overflow.
  std::optional<FieldHead> head;
  Decodes([&] {
    protozero::pbf_reader reader(bytes.data(), bytes.size());
    if (!reader.next()) return;
    const uint32_t id = reader.tag();
    const bool has_bytes = reader.has_wire_type(protozero::pbf_wire_type::length_delimited);
    if (!has_bytes) reader.skip();
    const char* end = reader.data().data();
    const uint64_t body_size = has_bytes ? protozero::decode_varint(&end, bytes.end()) : 0;
    if (body_size > kLargestBody) return;
    head = {id, has_bytes, static_cast<uint32_t>(end - bytes.begin()), body_size};
  });
  return head;
}

}  // namespace tracectl::wire
