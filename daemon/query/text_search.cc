#include "daemon/query/text_search.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <simdjson.h>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

namespace tracectl {

absl::StatusOr<std::unique_ptr<TextSearch>> TextSearch::Compile(const v1::Search& search) {
  int error = 0;
  size_t offset = 0;
  const uint32_t options =
      PCRE2_CASELESS | PCRE2_MATCH_INVALID_UTF | (search.regex() ? PCRE2_UCP : PCRE2_LITERAL);
  pcre2_code* code = pcre2_compile(reinterpret_cast<PCRE2_SPTR>(search.text().data()),
                                   search.text().size(), options, &error, &offset, nullptr);
  if (code == nullptr) {
    PCRE2_UCHAR cause[200];
    pcre2_get_error_message(error, cause, sizeof cause);
    return absl::InvalidArgumentError(absl::StrCat("bad regular expression at character ", offset,
                                                   ": ", reinterpret_cast<char*>(cause)));
  }
  pcre2_jit_compile(code, PCRE2_JIT_COMPLETE);
  return std::make_unique<TextSearch>(code, search.in_args());
}

TextSearch::~TextSearch() { pcre2_code_free(code_); }

bool TextSearch::Finds(absl::string_view text) const {
  thread_local const std::unique_ptr<pcre2_match_data, decltype(&pcre2_match_data_free)> match(
      pcre2_match_data_create(1, nullptr), pcre2_match_data_free);
  return pcre2_match(code_, reinterpret_cast<PCRE2_SPTR>(text.empty() ? "" : text.data()),
                     text.size(), 0, 0, match.get(), nullptr) >= 0;
}

bool TextSearch::FindsInArgs(absl::string_view args) const {
  if (Finds(args)) return true;
  // Python's json writes CJK as \u escapes, which simdjson writes back as characters.
  if (!absl::StrContains(args, "\\u")) return false;
  thread_local simdjson::dom::parser parser;
  simdjson::dom::element parsed;
  return parser.parse(args.data(), args.size()).get(parsed) == simdjson::SUCCESS &&
         Finds(simdjson::to_string(parsed));
}

}  // namespace tracectl
