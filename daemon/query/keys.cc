#include "daemon/query/keys.h"

#include <array>
#include <bit>
#include <charconv>

#include "absl/strings/str_cat.h"

namespace tracectl {
namespace {

constexpr size_t kSourceKeyLength = 16;

// Reads hexadecimal numbers with `separator` between them.
template <size_t kCount>
std::optional<std::array<uint64_t, kCount>> ParseHexFields(absl::string_view text, char separator) {
  std::array<uint64_t, kCount> fields = {};
  const char* next = text.begin();
  for (size_t i = 0; i < kCount; ++i) {
    if (i > 0 && (next == text.end() || *next != separator)) return std::nullopt;
    const auto [end, error] = std::from_chars(next + (i > 0), text.end(), fields[i], 16);
    if (error != std::errc()) return std::nullopt;
    next = end;
  }
  return next == text.end() ? std::optional(fields) : std::nullopt;
}

char* WriteHex(uint64_t value, size_t digits, char* out) {
  for (size_t i = digits; i-- > 0; value >>= 4) out[i] = "0123456789abcdef"[value & 0xF];
  return out + digits;
}

}  // namespace

std::string SourceKey(uint64_t source) { return absl::StrCat(absl::Hex(source, absl::kZeroPad16)); }

std::string ProcessKey(uint64_t source, uint32_t process) {
  return absl::StrCat(absl::Hex(source, absl::kZeroPad16), ".p", absl::Hex(process));
}

std::string TrackKey(uint64_t source, uint32_t track) {
  return absl::StrCat(absl::Hex(source, absl::kZeroPad16), ".", absl::Hex(track));
}

std::optional<uint64_t> SourceOfKey(absl::string_view key) {
  const auto fields = ParseHexFields<1>(key.substr(0, kSourceKeyLength), '.');
  return fields ? std::optional((*fields)[0]) : std::nullopt;
}

std::optional<TrackRef> ParseTrackKey(absl::string_view key) {
  const auto fields = ParseHexFields<2>(key, '.');
  if (!fields || key.find('.') != kSourceKeyLength || (*fields)[1] > UINT32_MAX) {
    return std::nullopt;
  }
  return TrackRef{(*fields)[0], static_cast<uint32_t>((*fields)[1])};
}

void FormatEventId(const EventId& id, std::string* out) {
  std::array<char, 5 * (kSourceKeyLength + 1)> text;
  char* next = WriteHex(id.source, kSourceKeyLength, text.data());
  for (const uint64_t field : {uint64_t{id.generation}, uint64_t{id.key.track},
                               static_cast<uint64_t>(id.key.start_ns), id.key.ordinal}) {
    *next++ = '-';
    next = WriteHex(field, (std::bit_width(field | 1) + 3) / 4, next);
  }
  out->assign(text.data(), next - text.data());
}

absl::StatusOr<EventId> ParseEventId(absl::string_view text) {
  const auto fields = ParseHexFields<5>(text, '-');
  if (!fields || (*fields)[1] > UINT32_MAX || (*fields)[2] > UINT32_MAX) {
    return absl::InvalidArgumentError(absl::StrCat(
        "'", text, "' is not an event id; copy one from the id column of query or search"));
  }
  const auto [source, generation, track, start, ordinal] = *fields;
  return EventId{source,
                 static_cast<uint32_t>(generation),
                 {static_cast<uint32_t>(track), static_cast<int64_t>(start), ordinal}};
}

}  // namespace tracectl
