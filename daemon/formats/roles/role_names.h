#pragma once

#include <yaml-cpp/yaml.h>

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "daemon/model/event.h"
#include "daemon/model/track.h"
#include "util/text/pattern.h"

namespace tracectl {

// All that an event is called. The text is borrowed, and valid UTF-8.
struct EventNames {
  bool logged = false;
  bool sampled = false;  // A stack's frame. Its category is its file, and its name its function.
  EventKind kind = EventKind::kSlice;
  Device device = Device::kCpu;
  absl::string_view process;
  absl::string_view track;
  absl::string_view category;
  absl::string_view name;
  absl::string_view calls;  // The names that a frame's line calls.
};

// The roles that names imply, for events whose file or rule states none. The YAML files beside
// this one are built in, and a rule file's `roles` come before them. Thread-safe.
class RoleNames {
 public:
  // Reads the list under `roles`. Errors start with "LINE:COLUMN: ".
  static absl::StatusOr<RoleNames> Parse(const YAML::Node& list);

  // Puts the entries of `later` after this one's own.
  void Append(const RoleNames& later) {
    entries_.insert(entries_.end(), later.entries_.begin(), later.entries_.end());
  }

  // The role of the first entry that matches, or kNone. It tries regular expressions, so ask once
  // for each distinct name. An object that was not parsed knows the built-in entries alone.
  Role Of(const EventNames& event) const;

  // Differs if the entries that can match in a trace do, the built-in ones included.
  uint64_t TraceFingerprint() const;

 private:
  enum class From : uint8_t { kTrace, kLog, kSample };
  static From FromOf(const EventNames& event);

  // Matches an event if all that it states does.
  struct Entry {
    static absl::StatusOr<Entry> Parse(const YAML::Node& node);
    bool Matches(const EventNames& event) const;

    std::string text;  // As YAML.
    Role role = Role::kNone;
    std::optional<From> from;
    std::optional<EventKind> kind;
    std::optional<Device> device;
    std::vector<std::pair<absl::string_view EventNames::*, Pattern>> patterns;
  };

  static const std::vector<Entry>& BuiltIn(From from);

  std::vector<Entry> entries_;
};

// Reads the value of a key `role`.
absl::StatusOr<Role> YamlRole(const YAML::Node& node);

}  // namespace tracectl
