#include "daemon/formats/log/log_parser.h"

#include <array>
#include <span>
#include <utility>
#include <vector>

#include "daemon/formats/log/actions/rule_interpreter.h"
#include "daemon/formats/log/rules/line_scanner.h"
#include "util/parallel.h"
#include "util/status_macros.h"

namespace tracectl {
namespace {

// Their buffers grow to a megabyte or so, which is too much to keep for each of many quiet logs.
std::span<LineScanner> ScannersOfThisThread() {
  thread_local std::array<LineScanner, kPipelineSlots> scanners;
  return scanners;
}

// Scans `pieces` on all cores, and applies them in order.
void ScanAndApply(const CompiledRules& rules, std::span<const LinePiece> pieces,
                  RuleInterpreter& interpreter) {
  if (pieces.empty()) return;
  const std::span<LineScanner> scanners = ScannersOfThisThread();
  std::array<LinePiece, kPipelineSlots> in_slot;
  const auto read = [&](size_t slot) -> absl::StatusOr<PipelineItem> {
    in_slot[slot] = pieces.front();
    pieces = pieces.subspan(1);
    return PipelineItem{.last = pieces.empty()};
  };
  const auto scan = [&](size_t slot) {
    scanners[slot].Scan(rules, in_slot[slot]);
    return absl::OkStatus();
  };
  const auto apply = [&](size_t slot) {
    interpreter.Apply(scanners[slot]);
    return absl::OkStatus();
  };
  RunPipeline(read, {{PipelineStage::kAnyOrder, scan}, {PipelineStage::kInOrder, apply}})
      .IgnoreError();  // No step can fail.
}

}  // namespace

size_t LogParser::Read(absl::string_view bytes, bool file_ends, const LogContext& context,
                       LogSink& sink) {
  absl::string_view rest = bytes;
  std::vector<LinePiece> pieces;
  while (const auto piece = state_.cutter.Next(&rest, file_ends)) pieces.push_back(*piece);

  RuleInterpreter interpreter(rules_.compiled(), state_, context, sink);
  ScanAndApply(rules_.compiled(), pieces, interpreter);
  state_.clock.MeasureZone();
  if (file_ends) interpreter.EndFile();
  return bytes.size() - rest.size();
}

LogParser LogParser::Anew() const {
  LogParser parser(rules_);
  parser.state_.clock = state_.clock.Anew();
  return parser;
}

absl::StatusOr<LogParser> LogParser::Restore(RuleSet rules, absl::string_view saved) {
  LogParser parser(std::move(rules));
  ASSIGN_OR_RETURN(parser.state_, ParserState::Restore(parser.rules_.compiled(), saved));
  return parser;
}

}  // namespace tracectl
