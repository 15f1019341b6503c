#include "tests/formats/log/parsed_log.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "gtest/gtest.h"

namespace tracectl {
namespace {

RecordingLogSink::Entry CopyOfEvent(const Event& event) {
  return {
      .event = {event.kind, event.track, event.ordinal, event.start_ns, event.dur_ns, event.value},
      .name = std::string(event.name),
      .category = std::string(event.category),
      .args = std::string(event.args),
      .lines = std::string(event.lines),
      .role = event.role};
}

std::string SecondsOfLogDay(int64_t ns) {
  return absl::StrFormat("%.15g",
                         static_cast<double>(ns > kLogDayNs / 2 ? ns - kLogDayNs : ns) / 1e9);
}

}  // namespace

LogContext ContextOfLogDay() { return {.modified_ns = kLogDayNs + 86'399'000'000'000}; }

RuleSet CompileRulesOrFail(absl::string_view yaml) {
  const absl::StatusOr<RuleSet> rules = RuleSet::FromYaml(yaml, "test.yaml");
  EXPECT_EQ(rules.status(), absl::OkStatus());
  return rules.ok() ? *rules : RuleSet::Presets();
}

RuleSet MarkRules() { return CompileRulesOrFail("rules: [{match: mark, instant: mark}]"); }

void RecordingLogSink::Add(const Event& event) {
  EXPECT_TRUE(entries.empty() || event.ordinal > entries.rbegin()->first);
  EXPECT_GE(event.dur_ns, kOpenDuration);
  entries[event.ordinal] = CopyOfEvent(event);
}

void RecordingLogSink::Close(const Event& slice) {
  Entry& open = entries.at(slice.ordinal);
  EXPECT_TRUE(open.event.dur_ns == kOpenDuration && !open.abandoned && slice.dur_ns >= 0);
  EXPECT_TRUE(open.event.track == slice.track && open.event.start_ns == slice.start_ns);
  open = CopyOfEvent(slice);
}

void RecordingLogSink::Abandon(const EventKey& slice) {
  Entry& open = entries.at(slice.ordinal);
  EXPECT_TRUE(open.event.dur_ns == kOpenDuration && !open.abandoned);
  open.abandoned = true;
}

std::vector<std::string> RecordingLogSink::Describe(const Layout& layout) const {
  std::vector<std::string> lines;
  for (const auto& [ordinal, entry] : entries) {
    const Event& event = entry.event;
    std::string line = entry.name;
    if (event.kind == EventKind::kCounter) absl::StrAppendFormat(&line, "=%.12g", event.value);
    absl::StrAppend(&line, event.kind == EventKind::kSlice ? " " : " @",
                    SecondsOfLogDay(event.start_ns));
    if (event.kind == EventKind::kSlice) {
      const bool is_open = event.dur_ns == kOpenDuration;
      absl::StrAppend(&line, "..", is_open ? "" : SecondsOfLogDay(event.start_ns + event.dur_ns));
    }
    if (entry.abandoned) line += " abandoned";
    if (IsFailure(entry.role)) absl::StrAppend(&line, " ", RoleName(entry.role));
    EXPECT_EQ(entry.category == "failure", IsFailure(entry.role)) << line;
    const Track& track = layout.tracks.at(event.track);
    EXPECT_EQ(track.kind, event.kind);
    const Process& process = layout.processes.at(track.process);
    if (process.rank) absl::StrAppend(&line, " rank ", *process.rank);
    if (process.local_rank) absl::StrAppend(&line, " local ", *process.local_rank);
    if (!process.host.empty()) absl::StrAppend(&line, " on ", process.host);
    lines.push_back(absl::StrCat(line, entry.args.empty() ? "" : " ", entry.args));
  }
  return lines;
}

ParsedLog::ParsedLog(RuleSet rules, absl::string_view text, const LogContext& context)
    : parser(std::move(rules)) {
  parser.FeedLast(text, context, sink);
}

std::vector<std::string> ParsedLog::roles() const {
  std::vector<std::string> roles;
  roles.reserve(sink.entries.size());
  for (const auto& [ordinal, entry] : sink.entries) {
    roles.push_back(absl::StrCat(entry.name, ":", RoleName(entry.role)));
  }
  return roles;
}

std::vector<std::string> ProblemsOf(const LogParser& parser) {
  std::vector<std::string> problems;
  for (const Diagnostic& problem : parser.diagnostics().all()) {
    problems.push_back(absl::StrCat(problem.name, " x", problem.count, " at ", problem.first.line));
  }
  return problems;
}

}  // namespace tracectl
