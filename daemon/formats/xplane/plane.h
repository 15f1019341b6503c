#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/string_view.h"
#include "daemon/formats/syntax/args_writer.h"
#include "daemon/formats/trace/trace_builder.h"

namespace tracectl::xplane {

// One thread, stream or summary of a device.
struct Line {
  int64_t id = 0;
  std::string name;
  int64_t start_ns = 0;  // From TraceFacts::base_ns.
};

// A host or a device, with the tables that its events refer to. The const methods are thread-safe.
// All that take a message throw if it is damaged.
class Plane {
 public:
  explicit Plane(std::string name);

  const std::string& name() const { return name_; }
  Description Describe() const;

  // These take an entry of the map. Add all stats before the first event.
  void AddStatMetadata(absl::string_view entry);
  void AddEventMetadata(absl::string_view entry);
  uint64_t table_bytes() const { return table_bytes_; }

  // The profile's start since the epoch, if this stat of the plane states it.
  std::optional<int64_t> StartTimeIn(absl::string_view stat) const;

  // Gives `events` what the XEvent `message` holds. `event` has its pid, tid and offset. Returns
  // the size of its name and args.
  size_t AddEvent(absl::string_view message, const Line& line, ImportedEvent event,
                  ArgsWriter& args, TraceEvents& events) const;

 private:
  enum class Meaning : uint8_t;
  struct StatType {
    std::string name;
    Meaning meaning;
  };
  // What an event's stats say, besides being its args.
  struct Traits {
    absl::string_view category;      // As Kineto would give it.
    absl::string_view hlo_category;  // The kind of an operation of XLA.
    bool is_step = false;
    std::optional<uint64_t> correlation;
    // The context that it begins for other events, and the one that it continues.
    std::optional<uint64_t> produces;
    std::optional<uint64_t> consumes;
    uint64_t produced_type = 0;
    uint64_t consumed_type = 0;
  };
  struct EventType {
    std::string name;
    std::string args;
    std::string category;
    bool is_step = false;
  };

  static Meaning MeaningOf(absl::string_view stat_name);
  void ReadStat(absl::string_view stat, Traits& traits, ArgsWriter& args) const;
  void AddFlowPoints(const Traits& traits, ImportedEvent event, TraceEvents& events) const;

  const std::string name_;
  const bool is_device_;
  absl::flat_hash_map<uint64_t, StatType> stat_types_;
  absl::flat_hash_map<uint64_t, EventType> event_types_;
  uint64_t table_bytes_ = 0;
};

}  // namespace tracectl::xplane
