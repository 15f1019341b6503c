#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"

namespace tracectl {

enum class Severity : uint8_t {
  kNote,      // Normal for such files, such as a flow end with no start.
  kRepaired,  // Malformed, but read as its writer meant it.
  kSkipped,   // Something in the file is not among the events.
};

// One way in which a file can be odd. Each reader declares its kinds as constants in one header.
struct DiagnosticKind {
  absl::string_view name;  // snake_case, and stable: scripts read it.
  Severity severity;
  absl::string_view meaning;  // The cause, and the remedy if there is one.
};

// Where in a file something is. Traces know the byte, logs the line too.
struct Position {
  uint64_t byte = 0;  // From 0, after inflating.
  uint64_t line = 0;  // From 1; 0 if unknown.

  bool operator==(const Position&) const = default;
};

struct Diagnostic {
  std::string name;
  Severity severity = Severity::kNote;
  std::string meaning;
  uint64_t count = 0;
  Position first;

  bool operator==(const Diagnostic&) const = default;
};

// Counts what a reader skipped or repaired, by kind, with the earliest position of each.
class Diagnostics {
 public:
  void Add(const DiagnosticKind& kind, Position position, uint64_t count = 1);
  void Add(const Diagnostic& diagnostic);
  void Merge(const Diagnostics& other);

  // 0 if `kind` never occurred.
  uint64_t Count(const DiagnosticKind& kind) const;
  const std::vector<Diagnostic>& all() const { return all_; }

  bool operator==(const Diagnostics&) const = default;

 private:
  bool AddToKnown(absl::string_view name, Position position, uint64_t count);

  std::vector<Diagnostic> all_;
};

}  // namespace tracectl
