#include "daemon/query/filter/text_search.h"

#include <simdjson.h>

#include <algorithm>
#include <array>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "daemon/formats/json_repair.h"
#include "present/short_name.h"
#include "util/text/utf8.h"

namespace tracectl {
namespace {

constexpr absl::string_view kIgnoreCase = "(?i)";

std::string AsLiteralPattern(absl::string_view text) {
  std::string pattern;
  for (const char c : text) {
    if (absl::ascii_ispunct(c)) pattern.push_back('\\');
    pattern.push_back(c);
  }
  return pattern;
}

}  // namespace

absl::StatusOr<std::unique_ptr<TextSearch>> TextSearch::Compile(const v1::Search& search) {
  size_t offset = kIgnoreCase.size();
  absl::StatusOr<Pattern> pattern = Pattern::Compile(
      absl::StrCat(kIgnoreCase, search.regex() ? search.text() : AsLiteralPattern(search.text())),
      &offset);
  if (pattern.ok()) return std::make_unique<TextSearch>(*std::move(pattern), search.in_args());
  if (!search.regex()) return absl::InvalidArgumentError("the text to search for is too long");
  return absl::InvalidArgumentError(absl::StrCat(
      "bad regular expression at character ",
      std::max(offset, kIgnoreCase.size()) - kIgnoreCase.size(), ": ", pattern.status().message()));
}

bool TextSearch::Finds(absl::string_view text) const {
  // Args are stored as they were written.
  if (!simdjson::validate_utf8(text.data(), text.size())) return Finds(ToValidUtf8(text));
  thread_local std::array<absl::string_view, kMaxPatternGroups> groups;
  const SearchResult result = pattern_.Search({text.empty() ? "" : text}, 0, groups.data());
  if (result == SearchResult::kTooCostly) gave_up_ = true;
  return result == SearchResult::kMatch;
}

bool TextSearch::Finds(Label label) const {
  if (Finds(label.name) || Finds(label.category)) return true;
  const std::string shown = ShortenName(label.name);
  return shown != label.name && Finds(shown);
}

bool TextSearch::FindsInArgs(absl::string_view args) const {
  if (Finds(args)) return true;
  // Python's json writes CJK as \u escapes, which simdjson writes back as characters.
  if (!absl::StrContains(args, "\\u")) return false;
  thread_local simdjson::dom::parser parser;
  simdjson::dom::element parsed;
  std::string clean;
  AppendCleanArgs(args, &clean);
  return parser.parse(clean).get(parsed) == simdjson::SUCCESS && Finds(simdjson::to_string(parsed));
}

}  // namespace tracectl
