#include "daemon/log_tools/convert.h"

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "daemon/formats/log/actions/rule_interpreter.h"
#include "daemon/formats/log/text/log_limits.h"
#include "daemon/log_tools/log_input.h"
#include "daemon/log_tools/log_warnings.h"
#include "daemon/log_tools/trace_sink.h"
#include "util/status_macros.h"
#include "util/text/units.h"

namespace tracectl {
namespace {

constexpr uint64_t kMaxConvertWarningsPerKind = 50;

// When verbose, it also notes each line that nothing reads.
class ConvertWarnings : public LogWarnings {
 public:
  ConvertWarnings(const std::string& path, bool verbose)
      : LogWarnings(path, verbose ? UINT64_MAX : kMaxConvertWarningsPerKind),
        path_(path),
        verbose_(verbose) {}

  void OnUnmatched(const Record& record, uint64_t line) override {
    if (!verbose_) return;
    notes_.push_back(
        absl::StrCat(path_, ":", line, ": no rule matches: ", AsQuote(record.subject.text)));
  }
  std::vector<std::string> TakeNotes() { return std::exchange(notes_, {}); }

 private:
  const std::string path_;
  const bool verbose_;
  std::vector<std::string> notes_;
};

// Converts one log.
class LogConverter {
 public:
  LogConverter(NamedLog& log, const CompiledRules& rules, bool verbose, TraceSink& trace)
      : log_(log),
        rules_(rules),
        verbose_(verbose),
        trace_(trace),
        state_(rules),
        warnings_(log.name(), verbose),
        interpreter_(rules, state_, log.context(), trace, &warnings_) {
    interpreter_.EmitOnlyWhatTracesHold();
  }

  absl::Status Run(ReplyStream<v1::ConvertChunk> send) {
    const uint64_t events_before = trace_.events();
    trace_.BeginLog(&state_.writers.layout());
    std::array<v1::ConvertChunk, kPipelineSlots> chunks;  // Their buffers are used again and again.
    const auto apply = [&](std::span<const LineScanner> pieces, size_t slot) {
      chunks[slot].Clear();
      Apply(pieces, &chunks[slot]);
    };
    const auto deliver = [&](size_t slot) { return send(chunks[slot]); };
    RETURN_IF_ERROR(log_.Scan(rules_, verbose_, {apply, deliver}));
    interpreter_.EndFile();
    warnings_.Finish(state_);
    trace_.EndLog(log_.name());

    v1::ConvertChunk last;
    Drain(&last);
    if (const absl::Status damage = log_.damage(); !damage.ok()) {
      last.add_warnings(std::string(damage.message()));
    }
    const std::string reader = state_.Reader(rules_);
    if (reader.empty()) {
      last.add_warnings(absl::StrCat(log_.name(), ": no rule matches any line; see why with ",
                                     "'tracectl rules test [--rules FILE] ", log_.name(), "'"));
    } else {
      const auto events = static_cast<int64_t>(trace_.events() - events_before);
      last.add_notes(absl::StrCat(log_.name(), ": ", CountOf(events, "event"), " (", reader, ")"));
    }
    return send(last);
  }

 private:
  void Apply(std::span<const LineScanner> pieces, v1::ConvertChunk* chunk) {
    for (const LineScanner& scanned : pieces) {
      interpreter_.Apply(scanned);
      chunk->set_bytes_read(scanned.piece().offset + scanned.piece().bytes.size());
    }
    Drain(chunk);
  }

  void Drain(v1::ConvertChunk* chunk) {
    trace_.TakeText(chunk->mutable_json());
    for (std::string& warning : warnings_.Take()) chunk->add_warnings(std::move(warning));
    for (std::string& note : warnings_.TakeNotes()) chunk->add_notes(std::move(note));
    chunk->set_events(trace_.events());
    chunk->set_path(log_.name());
    chunk->set_bytes_total(log_.text_bytes());
  }

  NamedLog& log_;
  const CompiledRules& rules_;
  const bool verbose_;
  TraceSink& trace_;
  ParserState state_;
  ConvertWarnings warnings_;
  RuleInterpreter interpreter_;
};

}  // namespace

absl::Status ConvertLogs(const v1::ConvertRequest& request, ReplyStream<v1::ConvertChunk> send) {
  ASSIGN_OR_RETURN(const RuleSet rule_set, RulesOf(request.input()));
  const CompiledRules& rules = rule_set.compiled();
  v1::ConvertChunk chunk;
  chunk.set_output(rules.output);
  chunk.mutable_warnings()->Add(rules.warnings.begin(), rules.warnings.end());
  RETURN_IF_ERROR(send(chunk));

  TraceSink trace(rules);
  for (const std::string& path : request.input().paths()) {
    absl::StatusOr<NamedLog> log = NamedLog::Open(path, request.input());
    if (absl::IsNotFound(log.status())) {
      chunk.Clear();
      chunk.add_warnings(absl::StrCat(log.status().message(), "; skipped"));
      RETURN_IF_ERROR(send(chunk));
      continue;
    }
    RETURN_IF_ERROR(log.status());
    RETURN_IF_ERROR(LogConverter(*log, rules, request.verbose(), trace).Run(send));
  }
  trace.Finish();
  chunk.Clear();
  trace.TakeText(chunk.mutable_json());
  chunk.set_events(trace.events());
  return send(chunk);
}

}  // namespace tracectl
