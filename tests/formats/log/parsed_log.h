#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "daemon/formats/log/log_parser.h"

namespace tracectl {

// 2024-06-20 00:00:00 UTC, from which the fixtures' times count.
inline constexpr int64_t kLogDayNs = 1'718'841'600'000'000'000;

// A file in UTC that last changed at the end of that day.
LogContext ContextOfLogDay();

// Fails the test if the rules have an error.
RuleSet CompileRulesOrFail(absl::string_view yaml);

// Gives the instant "mark" for each line with that word.
RuleSet MarkRules();

// Keeps events, and fails the test if a parser breaks LogSink's contract.
class RecordingLogSink : public LogSink {
 public:
  struct Entry {
    Event event;  // Without its text.
    std::string name, category, args, lines;
    Role role = Role::kNone;
    bool abandoned = false;
  };

  void Add(const Event& event) override;
  void Close(const Event& slice) override;
  void Abandon(const EventKey& slice) override;

  // One line for each event, in seconds from kLogDayNs, or from 0 on a relative clock:
  //   "step 1..2.5 rank 3 {...}"   "forward 1.."   "finished @4"   "loss=2.5 @4"
  std::vector<std::string> Describe(const Layout& layout) const;

  std::map<uint64_t, Entry> entries;  // By ordinal.
};

// Each as "name xCOUNT at LINE".
std::vector<std::string> ProblemsOf(const LogParser& parser);

// A whole log, read at once.
struct ParsedLog {
  ParsedLog(RuleSet rules, absl::string_view text, const LogContext& context = ContextOfLogDay());

  std::vector<std::string> events() const { return sink.Describe(parser.layout()); }
  std::vector<std::string> roles() const;  // Each as "name:role".
  std::vector<std::string> problems() const { return ProblemsOf(parser); }

  LogParser parser;
  RecordingLogSink sink;
};

}  // namespace tracectl
