#pragma once

#include <sys/types.h>

#include <compare>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace tracectl {

struct CodeLine {
  std::string file;
  std::string function;
  uint32_t line = 0;

  auto operator<=>(const CodeLine&) const = default;
};

// What py-spy saw of one process. Text is valid UTF-8.
struct StackSamples {
  using Stack = std::vector<uint32_t>;  // Indexes into `frames`, outermost first.

  static constexpr size_t kMaxSamples = 64;
  static constexpr size_t kMaxDepth = 256;  // A deeper stack loses its middle, and shows that.
  static constexpr size_t kMaxThreads = 64;
  static constexpr size_t kMaxTextBytes = 1000;

  std::vector<CodeLine> frames;
  std::vector<Stack> main_thread;                            // In order. Never empty.
  std::vector<std::pair<std::string, Stack>> other_threads;  // The name and last stack of each.
};

// Reads what `py-spy record --format speedscope` wrote of the process `pid`.
absl::StatusOr<StackSamples> ParseSpeedscope(const std::string& json, pid_t pid);

}  // namespace tracectl
