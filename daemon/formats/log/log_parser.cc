#include "daemon/formats/log/log_parser.h"

#include <array>
#include <span>
#include <utility>
#include <vector>

#include "daemon/formats/log/actions/parser_state.h"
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

class LogParser::Impl {
 public:
  Impl(RuleSet rules, ParserState state) : rules(std::move(rules)), state(std::move(state)) {}

  size_t Feed(absl::string_view bytes, bool file_ends, const LogContext& context, LogSink& sink) {
    absl::string_view rest = bytes;
    std::vector<LinePiece> pieces;
    while (const auto piece = state.cutter.Next(&rest, file_ends)) pieces.push_back(*piece);

    RuleInterpreter interpreter(rules.compiled(), state, context, sink);
    ScanAndApply(rules.compiled(), pieces, interpreter);
    state.clock.MeasureZone();
    if (file_ends) interpreter.EndFile();
    return bytes.size() - rest.size();
  }

  RuleSet rules;
  ParserState state;
};

LogParser::LogParser(RuleSet rules) {
  ParserState state(rules.compiled());
  impl_ = std::make_unique<Impl>(std::move(rules), std::move(state));
}

LogParser::LogParser(const LogParser& other) : impl_(std::make_unique<Impl>(*other.impl_)) {}
LogParser::LogParser(LogParser&& other) noexcept = default;
LogParser::~LogParser() = default;

LogParser& LogParser::operator=(LogParser other) noexcept {
  impl_.swap(other.impl_);
  return *this;
}

size_t LogParser::Feed(absl::string_view bytes, const LogContext& context, LogSink& sink) {
  return impl_->Feed(bytes, /*file_ends=*/false, context, sink);
}

void LogParser::FeedLast(absl::string_view bytes, const LogContext& context, LogSink& sink) {
  impl_->Feed(bytes, /*file_ends=*/true, context, sink);
}

bool LogParser::holds_back_events() const { return impl_->state.ledger.has_waiting(); }

bool LogParser::misread_zone() const { return impl_->state.clock.misread_zone(); }

LogParser LogParser::Anew() const {
  LogParser parser(impl_->rules);
  parser.impl_->state.clock = impl_->state.clock.Anew();
  return parser;
}

const Layout& LogParser::layout() const { return impl_->state.writers.layout(); }
uint64_t LogParser::layout_version() const { return impl_->state.writers.layout_version(); }
const Diagnostics& LogParser::diagnostics() const { return impl_->state.diagnostics; }
Clock LogParser::clock() const { return impl_->state.clock.quality(); }
bool LogParser::matched() const { return !reader().empty(); }
std::string LogParser::reader() const { return impl_->state.Reader(impl_->rules.compiled()); }

std::string LogParser::Save() const { return impl_->state.Save(impl_->rules.compiled()); }

absl::StatusOr<LogParser> LogParser::Restore(RuleSet rules, absl::string_view saved) {
  LogParser parser(std::move(rules));
  ASSIGN_OR_RETURN(parser.impl_->state,
                   ParserState::Restore(parser.impl_->rules.compiled(), saved));
  return parser;
}

}  // namespace tracectl
