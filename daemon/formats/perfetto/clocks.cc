#include "daemon/formats/perfetto/clocks.h"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <vector>

#include "daemon/formats/perfetto/schema.h"
#include "daemon/formats/protobuf/fields.h"

namespace tracectl::perfetto {
namespace {

// A kernel's clocks disagree by a little in each snapshot, and following that would change the
// durations of slices. More than this is a new boot, or a machine that slept.
constexpr int64_t kClockJumpNs = 1'000'000'000;

bool IsOfSequence(uint32_t id) { return id >= kFirstSequenceClock && id <= kLastSequenceClock; }

struct Reading {
  uint32_t id = 0;
  uint64_t timestamp = 0;
  int64_t unit_ns = 1;
  bool incremental = false;
  int64_t time_ns = 0;
};

std::vector<Reading> ReadingsIn(absl::string_view snapshot) {
  std::vector<Reading> readings;
  for (const wire::Field& clock : wire::Fields(snapshot)) {
    Reading reading;
    for (const wire::Field& field : wire::Fields(clock.bytes)) {
      if (field.id == ClockReading::kId) reading.id = field.value;
      if (field.id == ClockReading::kTimestamp) reading.timestamp = field.value;
      if (field.id == ClockReading::kUnitNs && field.integer() > 0)
        reading.unit_ns = field.integer();
      if (field.id == ClockReading::kIncremental) reading.incremental = field.value != 0;
    }
    if (clock.id == ClockSnapshot::kClock && reading.id != 0 &&
        !__builtin_mul_overflow(reading.timestamp, reading.unit_ns, &reading.time_ns)) {
      readings.push_back(reading);
    }
  }
  return readings;
}

}  // namespace

// Real time is what machines have in common.
Clocks::Key Clocks::KeyOf(Writer writer, uint32_t clock_id) {
  if (clock_id == kRealTime) return {0, clock_id};
  return {uint64_t{writer.machine} << 32 | (IsOfSequence(clock_id) ? writer.sequence : 0),
          clock_id};
}

void Clocks::AddSnapshot(Writer writer, absl::string_view snapshot) {
  const std::vector<Reading> readings = ReadingsIn(snapshot);
  if (readings.empty()) return;
  // The others are tied to the one that is known already and has the lowest id.
  const Reading& anchor = *std::ranges::min_element(readings, {}, [&](const Reading& reading) {
    return std::tuple(IsOfSequence(reading.id), !clocks_.contains(KeyOf(writer, reading.id)),
                      reading.id);
  });
  int64_t now_ns = 0;
  const int64_t anchor_offset_ns = clocks_[KeyOf(writer, anchor.id)].offset_ns;
  if (__builtin_add_overflow(anchor.time_ns, anchor_offset_ns, &now_ns)) return;

  for (const Reading& reading : readings) {
    int64_t offset_ns = 0;
    if (__builtin_sub_overflow(now_ns, reading.time_ns, &offset_ns)) continue;
    const auto [entry, is_new] = clocks_.try_emplace(KeyOf(writer, reading.id));
    Clock& clock = entry->second;
    const double change_ns = static_cast<double>(offset_ns) - static_cast<double>(clock.offset_ns);
    if (is_new || reading.id >= kFirstSequenceClock || std::abs(change_ns) > kClockJumpNs) {
      clock.offset_ns = offset_ns;
    }
    clock.unit_ns = reading.unit_ns;
    clock.last = reading.incremental ? std::optional(reading.timestamp) : std::nullopt;
  }
}

std::optional<int64_t> Clocks::Convert(Writer writer, uint32_t clock_id, uint64_t timestamp) {
  auto known = clocks_.find(KeyOf(writer, clock_id));
  if (known == clocks_.end()) {
    if (IsOfSequence(clock_id)) return std::nullopt;
    known = clocks_.try_emplace(KeyOf(writer, clock_id)).first;
  }
  Clock& clock = known->second;
  if (clock.last) timestamp = *clock.last += timestamp;
  int64_t time_ns = 0;
  if (__builtin_mul_overflow(timestamp, clock.unit_ns, &time_ns) ||
      __builtin_add_overflow(time_ns, clock.offset_ns, &time_ns)) {
    return std::nullopt;
  }
  return time_ns;
}

int64_t Clocks::BaseNs() const {
  const auto real = clocks_.find(KeyOf({}, kRealTime));
  return real == clocks_.end() ? 0 : -std::max(real->second.offset_ns, -INT64_MAX);
}

}  // namespace tracectl::perfetto
