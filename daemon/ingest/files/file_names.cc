#include "daemon/ingest/files/file_names.h"

#include <algorithm>
#include <array>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

namespace tracectl {
namespace {

constexpr char kDigits[] = "0123456789";
constexpr size_t kMaxRotationDigits = 4;  // A longer number is a job's id or a pid.

bool AllDigits(absl::string_view text) {
  return !text.empty() && text.find_first_not_of(kDigits) == absl::string_view::npos;
}

std::optional<int32_t> WholeNumber(absl::string_view text) {
  int32_t number = 0;
  return AllDigits(text) && absl::SimpleAtoi(text, &number) ? std::optional(number) : std::nullopt;
}

// "20260131" or "2026-01-31", and perhaps a time of day.
bool IsDate(absl::string_view text) {
  return absl::StartsWith(text, "20") &&
         text.find_first_not_of("0123456789-_") == absl::string_view::npos &&
         ((text.size() >= 8 && AllDigits(text.substr(0, 8))) ||
          (text.size() >= 10 && text[4] == '-' && text[7] == '-'));
}

bool EndsWithAny(absl::string_view text, std::initializer_list<absl::string_view> suffixes) {
  return std::ranges::any_of(suffixes, [&](auto suffix) { return absl::EndsWith(text, suffix); });
}

absl::string_view WithoutSeparator(absl::string_view text) {
  return EndsWithAny(text, {"-", "_", ".", "="}) ? text.substr(0, text.size() - 1) : text;
}

// Reads "rank3", "rank_3", "local-rank-3" and the like, anywhere in a lower-case name.
void FindRanks(absl::string_view name, PathHints& hints) {
  for (size_t at = 0; (at = name.find("rank", at)) != absl::string_view::npos; at += 4) {
    absl::string_view digits = name.substr(at + 4);
    if (digits.find_first_of("-_.=") == 0) digits.remove_prefix(1);
    const auto number = WholeNumber(digits.substr(0, digits.find_first_not_of(kDigits)));
    const absl::string_view before = WithoutSeparator(name.substr(0, at));
    const bool starts_word = at == 0 || !absl::ascii_isalpha(name[at - 1]);
    if (absl::EndsWith(before, "local")) {
      if (!hints.local_rank) hints.local_rank = number;
    } else if ((starts_word || absl::EndsWith(before, "global")) &&
               !EndsWithAny(before, {"lora", "low", "node", "tp", "pp", "dp", "mp", "ep"})) {
      if (!hints.rank) hints.rank = number;
    }
  }
}

// "rank3" or "local_rank_3", but not an experiment's "rank8_lr3e-4".
bool IsRankDirectory(absl::string_view name) {
  const absl::string_view word =
      WithoutSeparator(name.substr(0, name.find_last_not_of(kDigits) + 1));
  constexpr std::array<absl::string_view, 3> kWords = {"rank", "local_rank", "global_rank"};
  return std::ranges::count(kWords, word) > 0;
}

// PyTorch's tensorboard_trace_handler writes HOST_PID.TIME.pt.trace.json.
absl::string_view HostOfTensorBoardTrace(absl::string_view name) {
  if (!absl::ConsumeSuffix(&name, ".pt.trace.json")) return "";
  for (const char separator : {'.', '_'}) {
    const size_t at = name.rfind(separator);
    if (at == absl::string_view::npos || !AllDigits(name.substr(at + 1))) return "";
    name = name.substr(0, at);
  }
  // The caller may name the worker instead, but a host's name has no underscore.
  const bool chosen = absl::StrContains(name, '_') || absl::StartsWith(name, "rank") ||
                      EndsWithAny(name, {"worker", "step", "iter", "trace", "profile", "gpu"});
  return chosen ? "" : name;
}

absl::string_view WithoutExtension(absl::string_view name) {
  return name.substr(0, name.rfind('.'));
}

}  // namespace

absl::string_view WithoutGzipSuffix(absl::string_view name) {
  return name == ".gz" ? name : absl::StripSuffix(name, ".gz");
}

absl::string_view RotationStem(absl::string_view name) {
  name = WithoutGzipSuffix(name);
  for (size_t at = 1; (at = name.find_first_of(".-", at)) != absl::string_view::npos; ++at) {
    const absl::string_view suffix = name.substr(at + 1);
    const bool numbered = AllDigits(suffix) && suffix.size() <= kMaxRotationDigits;
    if (IsDate(suffix) || (name[at] == '.' && (numbered || suffix == "old" || suffix == "bak"))) {
      return name.substr(0, at);
    }
  }
  return name;
}

bool RotatedEarlier(absl::string_view a, absl::string_view b) {
  const auto number = [](absl::string_view name) {
    const absl::string_view suffix = WithoutGzipSuffix(name).substr(RotationStem(name).size());
    return suffix.size() <= 1 + kMaxRotationDigits
               ? WholeNumber(absl::StripPrefix(suffix, ".")).value_or(-1)
               : -1;
  };
  return number(a) != number(b) ? number(a) > number(b) : a < b;
}

bool IsTemporaryName(absl::string_view name) {
  return absl::StartsWith(name, ".") ||
         EndsWithAny(WithoutGzipSuffix(name), {".tmp", ".part", ".partial", "~"});
}

bool IsNamedLikeLog(absl::string_view name) {
  const absl::string_view stem = RotationStem(name);
  return EndsWithAny(stem, {"log", ".out", ".err", "stdout", "stderr", "log.txt", "logs.txt"}) ||
         absl::StartsWith(stem, "log.txt");
}

bool IsNamedLikeJson(absl::string_view name) {
  if (absl::StartsWith(name, ".")) return false;
  if (IsTemporaryName(name)) name = WithoutExtension(WithoutGzipSuffix(name));
  return absl::EndsWith(WithoutGzipSuffix(name), ".json");
}

bool PromisesEvents(absl::string_view name) {
  if (EndsWithAny(name, {".xz", ".zst", ".bz2", ".lz4", ".zip"})) {
    return IsNamedLikeLog(WithoutExtension(name)) || IsNamedLikeJson(WithoutExtension(name));
  }
  const bool trace = absl::StartsWith(name, "trace") || absl::StrContains(name, "trace.json");
  return IsNamedLikeLog(name) || (trace && IsNamedLikeJson(name));
}

PathHints HintsFromPath(absl::string_view path) {
  std::vector<absl::string_view> names = absl::StrSplit(WithoutGzipSuffix(path), '/');
  std::ranges::reverse(names);
  names.resize(4);
  PathHints hints{.host = std::string(HostOfTensorBoardTrace(names[0]))};
  for (size_t up = 0; up < names.size(); ++up) {
    const std::string name = absl::AsciiStrToLower(names[up]);
    if (up == 0 || IsRankDirectory(name)) FindRanks(name, hints);
  }
  // torchrun writes attempt_N/LOCAL_RANK/stdout.log, and Paddle workerlog.LOCAL_RANK.
  if (absl::StartsWith(names[2], "attempt_")) hints.local_rank = WholeNumber(names[1]);
  if (absl::ConsumePrefix(names.data(), "workerlog.")) hints.local_rank = WholeNumber(names[0]);
  // JAX writes plugins/profile/DATE/HOST.trace.json.gz.
  if (names[3] == "plugins" && names[2] == "profile" &&
      absl::ConsumeSuffix(names.data(), ".trace.json")) {
    hints.host = std::string(names[0]);
  }
  return hints;
}

}  // namespace tracectl
