#pragma once

#include <algorithm>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/string_view.h"

namespace tracectl {

// `word` as a shell must be given it: in quotes, if it needs them.
inline std::string ShellWord(absl::string_view word) {
  const auto is_plain = [](unsigned char c) {
    return absl::ascii_isalnum(c) || c >= 0x80 || absl::StrContains("%+,-./:=@_", c);
  };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) return std::string(word);
  return absl::StrCat("'", absl::StrReplaceAll(word, {{"'", "'\\''"}}), "'");
}

}  // namespace tracectl
