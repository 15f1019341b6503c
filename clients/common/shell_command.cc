#include "clients/common/shell_command.h"

#include <algorithm>

#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "absl/time/time.h"
#include "present/display_text.h"
#include "present/words.h"
#include "util/text/ranks.h"
#include "util/text/shell_word.h"

namespace tracectl {
namespace {

std::string PrintableWord(absl::string_view word) {
  if (EscapeControls(word) != word) return absl::StrCat("$'", absl::CHexEscape(word), "'");
  return ShellWord(word);
}

std::string ExactDuration(int64_t duration_ns) {
  return duration_ns == 0 ? "0s" : absl::FormatDuration(absl::Nanoseconds(duration_ns));
}

std::string TimePointText(const v1::TimePoint& point) {
  if (point.has_after_first_ns()) return ExactDuration(point.after_first_ns());
  if (point.has_before_last_ns()) return "-" + ExactDuration(point.before_last_ns());
  return point.has_unix_ns() ? absl::StrCat("@", point.unix_ns()) : "";
}

}  // namespace

void AppendWord(absl::string_view word, std::string* command) {
  absl::StrAppend(command, " ", PrintableWord(word));
}

void AppendPath(absl::string_view path, std::string* command) {
  AppendWord(absl::StrCat(absl::StartsWith(path, "-") ? "./" : "", path), command);
}

void AppendFlag(absl::string_view flag, absl::string_view value, std::string* command) {
  if (value.empty()) return;
  absl::StrAppend(command, " ", flag, absl::StartsWith(value, "-") ? "=" : " ",
                  PrintableWord(value));
}

void AppendFilter(const v1::Filter& filter, std::string* command) {
  for (const std::string& run : filter.runs()) AppendFlag("--run", run, command);
  for (const std::string& host : filter.hosts()) AppendFlag("--host", host, command);
  AppendFlag("--rank", FormatRanks(filter.ranks()), command);
  AppendFlag("--device", WordFor(filter.device()), command);
  for (const int kind : filter.kinds()) {
    AppendFlag("--kind", WordFor(static_cast<v1::EventKind>(kind)), command);
  }
  for (const std::string& category : filter.categories()) AppendFlag("--cat", category, command);
  for (const std::string& name : filter.names()) AppendFlag("--name", name, command);
  for (const std::string& track : filter.tracks()) AppendFlag("--track", track, command);
  if (filter.has_min_dur_ns()) {
    AppendFlag("--min-dur", ExactDuration(filter.min_dur_ns()), command);
  }
  if (filter.has_range()) AppendFlag("--range", RangeText(filter.range()), command);
}

std::vector<std::string> SplitCommand(absl::string_view command) {
  std::vector<std::string> words(1);
  while (!command.empty()) {
    const bool escaped = absl::ConsumePrefix(&command, "$'");
    if (escaped || absl::ConsumePrefix(&command, "'")) {
      size_t end = 0;
      while (end < command.size() && command[end] != '\'') {
        end += escaped && command[end] == '\\' ? 2 : 1;
      }
      std::string quoted(command.substr(0, end));
      if (escaped) absl::CUnescape(command.substr(0, end), &quoted);
      words.back() += quoted;
      command = absl::ClippedSubstr(command, end + 1);
    } else if (absl::ConsumePrefix(&command, " ")) {
      words.emplace_back();
    } else {
      if (command.size() > 1) absl::ConsumePrefix(&command, "\\");
      words.back() += command.front();
      command.remove_prefix(1);
    }
  }
  return words;
}

std::string RangeText(const v1::Range& range) {
  return absl::StrCat(TimePointText(range.begin()), "..", TimePointText(range.end()));
}

}  // namespace tracectl
