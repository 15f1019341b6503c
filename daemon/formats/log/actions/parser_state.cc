#include "daemon/formats/log/actions/parser_state.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "daemon/formats/log/log_state.pb.h"
#include "daemon/model/stored_diagnostics.h"

namespace tracectl {

std::string ParserState::Reader(const CompiledRules& rules) const {
  std::string names;
  for (size_t file = 0; file < files_matched.size(); ++file) {
    if (!files_matched[file]) continue;
    absl::StrAppend(&names, names.empty() ? "" : ", ", rules.files[file].name);
  }
  return names;
}

std::string ParserState::Save(const CompiledRules& rules) const {
  log_state::Parser saved;
  saved.set_fingerprint(rules.fingerprint);
  saved.set_offset(cutter.offset);
  saved.set_after_cr(cutter.after_cr);
  saved.set_in_long_line(cutter.in_long_line);
  saved.set_split_crlfs(cutter.split_crlfs);
  saved.set_lines(lines);
  saved.set_near_frame_until(near_frame_until);
  saved.set_newlines(newlines);
  saved.set_next_ordinal(next_ordinal);
  for (const bool matched : files_matched) saved.add_files_matched(matched);
  SaveDiagnostics(diagnostics, saved.mutable_diagnostics());
  *saved.mutable_clock() = clock.state();
  *saved.mutable_writers() = writers.state();
  *saved.mutable_open_slices() = open_slices.Save();
  *saved.mutable_ledger() = ledger.Save();
  tracebacks.Save(saved.mutable_tracebacks());
  *saved.mutable_progress() = progress;
  return saved.SerializeAsString();
}

absl::StatusOr<ParserState> ParserState::Restore(const CompiledRules& rules,
                                                 absl::string_view bytes) {
  absl::Status damaged = absl::DataLossError("the saved state of the log parser is damaged");
  log_state::Parser saved;
  if (!saved.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())) ||
      !saved.has_progress()) {
    return damaged;
  }
  if (saved.fingerprint() != rules.fingerprint) {
    return absl::FailedPreconditionError("the log was read with other rules");
  }
  const size_t tracks = saved.writers().tracks_size();
  auto writers = WriterTable::Restore(std::move(*saved.mutable_writers()));
  auto open_slices = OpenSlices::Restore(saved.open_slices(), tracks);
  auto ledger = MemoryLedger::Restore(saved.ledger(), tracks, rules.files.size());
  if (!writers || !open_slices || !ledger ||
      std::cmp_not_equal(saved.files_matched_size(), rules.files.size())) {
    return damaged;
  }

  ParserState state(rules);
  state.cutter = {saved.offset(), saved.after_cr(), saved.in_long_line(), saved.split_crlfs()};
  state.lines = saved.lines();
  state.near_frame_until = saved.near_frame_until();
  state.newlines = saved.newlines();
  state.next_ordinal = saved.next_ordinal();
  state.files_matched.assign(saved.files_matched().begin(), saved.files_matched().end());
  state.diagnostics = RestoreDiagnostics(saved.diagnostics());
  state.clock = LogClock(saved.clock());
  state.writers = *std::move(writers);
  state.open_slices = *std::move(open_slices);
  state.ledger = *std::move(ledger);
  state.tracebacks = OpenTracebacks(saved.tracebacks());
  state.progress = saved.progress();
  return state;
}

}  // namespace tracectl
