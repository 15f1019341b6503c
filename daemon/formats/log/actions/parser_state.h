#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "daemon/formats/log/actions/memory_ledger.h"
#include "daemon/formats/log/actions/open_slices.h"
#include "daemon/formats/log/actions/open_tracebacks.h"
#include "daemon/formats/log/rules/compiled_rules.h"
#include "daemon/formats/log/text/line_cutter.h"
#include "daemon/formats/log/time/log_clock.h"
#include "daemon/formats/log/writers/writer_table.h"
#include "daemon/model/diagnostics.h"

namespace tracectl {

// All that is remembered about one log from line to line.
struct ParserState {
  explicit ParserState(const CompiledRules& rules) : files_matched(rules.files.size()) {}

  // See LogParser.
  static absl::StatusOr<ParserState> Restore(const CompiledRules& rules, absl::string_view bytes);
  std::string Save(const CompiledRules& rules) const;
  std::string Reader(const CompiledRules& rules) const;

  LineCutter cutter;
  uint64_t lines = 0;     // That have ended in the current file.
  uint64_t newlines = 0;  // Those of them that ended in an LF.
  uint64_t next_ordinal = 0;
  std::vector<bool> files_matched;
  Diagnostics diagnostics;
  LogClock clock;
  WriterTable writers;
  OpenSlices open_slices;
  MemoryLedger ledger;
  OpenTracebacks tracebacks;
  uint64_t near_frame_until = 0;  // The last line for the rules with `after_frame`.
  log_state::Progress progress;
};

}  // namespace tracectl
