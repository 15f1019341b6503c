#include "daemon/query/filter/text_search.h"

#include <simdjson.h>

#include <string>

#include "absl/strings/match.h"
#include "daemon/formats/json_repair.h"
#include "present/short_name.h"
#include "util/status_macros.h"
#include "util/text/utf8.h"

namespace tracectl {

absl::StatusOr<std::unique_ptr<TextSearch>> TextSearch::Compile(const v1::Search& search) {
  ASSIGN_OR_RETURN(Pattern pattern, Pattern::ForSearch(search.text(), search.regex()));
  return std::make_unique<TextSearch>(std::move(pattern), search.in_args());
}

bool TextSearch::Finds(absl::string_view text) const {
  // Args are stored as they were written.
  if (!simdjson::validate_utf8(text.data(), text.size())) return Finds(ToValidUtf8(text));
  const SearchResult result = pattern_.Search(text);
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
