#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/string_view.h"
#include "daemon/formats/log/actions/event_emitter.h"
#include "daemon/formats/log/actions/parser_state.h"

namespace tracectl {

// Words what went wrong in one log, as "PATH:LINE: subject: meaning".
class LogWarnings : public LogObserver {
 public:
  // Past `max_per_kind`, problems of a kind are only counted.
  LogWarnings(std::string path, uint64_t max_per_kind)
      : path_(std::move(path)), max_per_kind_(max_per_kind) {}

  void OnProblem(const DiagnosticKind& kind, uint64_t line, absl::string_view subject) override;

  // Adds the slices that never ended, and how many warnings were left out.
  void Finish(const ParserState& state);

  // Those since the last call.
  std::vector<std::string> Take() { return std::exchange(warnings_, {}); }

 private:
  std::string path_;
  uint64_t max_per_kind_;
  std::map<absl::string_view, uint64_t> count_by_meaning_;
  std::vector<std::string> warnings_;
};

}  // namespace tracectl
