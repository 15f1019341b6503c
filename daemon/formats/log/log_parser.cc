#include "daemon/formats/log/log_parser.h"

#include <optional>
#include <utility>
#include <vector>

#include "daemon/formats/log/actions/rule_interpreter.h"
#include "daemon/formats/log/parser_state.h"
#include "daemon/formats/log/scan/line_scanner.h"
#include "util/parallel.h"
#include "util/status_macros.h"

namespace tracectl {
namespace {

// Its buffers grow to a megabyte or so, which is too much to keep for each of many quiet logs.
LineScanner& ScannerOfThisThread() {
  thread_local LineScanner scanner;
  return scanner;
}

bool LacksZone(const Stamp& stamp) {
  return stamp.kind == Stamp::Kind::kLocal || stamp.kind == Stamp::Kind::kNoYear;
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
    Turnstile in_file_order;
    ParallelFor(pieces.size(), [&](size_t piece, int /*worker*/) {
      LineScanner& scanner = ScannerOfThisThread();
      scanner.Scan(rules.compiled(), pieces[piece]);
      in_file_order.Pass(piece, [&] { interpreter.Apply(scanner); });
    });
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

void LogParser::LearnZone(absl::string_view last_bytes, int64_t written_ns) {
  LogClock& clock = impl_->state.clock;
  if (!clock.can_learn_zone()) return;
  LineScanner& scanner = ScannerOfThisThread();
  Stamp newest;
  LineCutter cutter;
  while (const std::optional<LinePiece> piece = cutter.Next(&last_bytes, /*file_ends=*/false)) {
    scanner.Scan(impl_->rules.compiled(), *piece);
    for (const Record& record : scanner.records()) {
      if (LacksZone(record.stamp)) newest = record.stamp;
      for (const RuleMatch& match : scanner.MatchesOf(record)) {
        if (LacksZone(match.time)) newest = match.time;
      }
    }
  }
  const LogContext context = {.modified_ns = written_ns};
  clock.SetContext(context);
  if (newest) clock.LearnZone(newest, written_ns);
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
