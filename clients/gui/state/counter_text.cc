#include "clients/gui/state/counter_text.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "util/text/units.h"

namespace tracectl::gui {
namespace {

// A word of a counter's name, and what then follows its values.
constexpr std::pair<absl::string_view, absl::string_view> kUnitWords[] = {
    {"kb", " KB"},   {"mb", " MB"},    {"gb", " GB"},       {"kib", " KiB"}, {"mib", " MiB"},
    {"gib", " GiB"}, {"ns", " ns"},    {"us", " us"},       {"ms", " ms"},   {"seconds", " s"},
    {"%", "%"},      {"percent", "%"}, {"cores", " cores"}, {"mhz", " MHz"}, {"tflops", " TFLOP/s"},
};

std::string CompactValue(double value) {
  constexpr std::pair<double, const char*> kPrefixes[] = {{1e12, "T"}, {1e9, "G"}, {1e6, "M"}};
  for (const auto& [unit, suffix] : kPrefixes) {
    if (std::abs(value) >= unit && std::abs(value) < 1e15) {
      return FormatValue(value / unit) + suffix;
    }
  }
  return FormatValue(value);
}

}  // namespace

std::string CounterText(absl::string_view name, double value) {
  const std::string lower = absl::AsciiStrToLower(name);
  const std::vector<absl::string_view> words =
      absl::StrSplit(lower, absl::ByAnyChar(" _/.,()[]"), absl::SkipEmpty());
  const auto has = [&](absl::string_view word) { return std::ranges::count(words, word) > 0; };
  const bool per_second = (has("per") || absl::StrContains(lower, "/s")) &&
                          (words.back() == "s" || words.back() == "sec" || has("second"));
  const absl::string_view rate = per_second ? "/s" : "";
  for (const auto& [word, unit] : kUnitWords) {
    if (has(word)) return absl::StrCat(CompactValue(value), unit, word == "tflops" ? "" : rate);
  }
  // As a trace's memory events name theirs: "GPU 0 allocated".
  const bool device_memory = absl::EndsWith(name, "U allocated") ||
                             absl::EndsWith(name, "U reserved") ||
                             (words.size() == 3 && absl::ascii_isdigit(words[1][0]) &&
                              (words[2] == "allocated" || words[2] == "reserved"));
  if ((has("bytes") || device_memory) && std::abs(value) < 1e18) {
    return absl::StrCat(FormatBytes(static_cast<int64_t>(value)), rate);
  }
  return absl::StrCat(CompactValue(value), rate);
}

}  // namespace tracectl::gui
