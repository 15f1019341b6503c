#include "daemon/formats/log/launcher_prefix.h"

#include <algorithm>
#include <optional>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"

namespace tracectl {
namespace {

constexpr size_t kMaxRankDigits = 6;
constexpr size_t kMaxActorPrefixBytes = 160;

bool TakeSmallNumber(absl::string_view* text, size_t max_digits, int32_t* number) {
  size_t digits = 0;
  int32_t value = 0;
  for (; digits < text->size() && absl::ascii_isdigit((*text)[digits]); ++digits) {
    if (digits == max_digits) return false;
    value = value * 10 + ((*text)[digits] - '0');
  }
  if (digits == 0) return false;
  text->remove_prefix(digits);
  *number = value;
  return true;
}

// " 7: ", padded to the width of the highest task.
void TakeSrunLabel(absl::string_view* line, Author* author) {
  absl::string_view rest = *line;
  for (size_t padding = 1; padding < kMaxRankDigits && absl::ConsumePrefix(&rest, " ");) ++padding;
  int32_t task = 0;
  if (TakeSmallNumber(&rest, kMaxRankDigits, &task) && absl::ConsumePrefix(&rest, ": ")) {
    author->task = task;
    *line = rest;
  }
}

// "(TaskRunner pid=123) " or "(WorkerDict pid=123, ip=10.0.0.2) ".
void TakeActor(absl::string_view* line, Author* author) {
  if (!absl::StartsWith(*line, "(")) return;
  const size_t close = line->substr(0, kMaxActorPrefixBytes).find(") ");
  if (close == absl::string_view::npos) return;
  const absl::string_view inside = line->substr(1, close - 1);
  const size_t pid_at = inside.find("pid=");
  if (pid_at == absl::string_view::npos) return;
  absl::string_view rest = inside.substr(pid_at + 4);
  if (!TakeSmallNumber(&rest, 9, &author->pid)) return;
  author->name = absl::StripTrailingAsciiWhitespace(inside.substr(0, pid_at));
  if (absl::ConsumePrefix(&rest, ", ip=")) author->host = rest;
  line->remove_prefix(close + 2);
}

struct RoleLabel {
  absl::string_view role;
  int32_t number = 0;
};

// "[default7]:".
std::optional<RoleLabel> TakeRoleLabel(absl::string_view* line) {
  absl::string_view rest = *line;
  if (!absl::ConsumePrefix(&rest, "[")) return std::nullopt;
  const auto* role_end =
      std::ranges::find_if(rest, [](char c) { return !absl::ascii_islower(c) && c != '_'; });
  RoleLabel label = {.role = rest.substr(0, role_end - rest.begin())};
  rest.remove_prefix(label.role.size());
  if (label.role.empty() || !TakeSmallNumber(&rest, kMaxRankDigits, &label.number) ||
      !absl::ConsumePrefix(&rest, "]:")) {
    return std::nullopt;
  }
  *line = rest;
  return label;
}

// PyTorch puts its prefix on its own log lines and, with a space, on tracebacks.
bool LooksLikePyTorch(absl::string_view message) {
  if (message.empty() || message[0] == ' ') return true;
  absl::ConsumePrefix(&message, "[");
  return message.size() > 1 && absl::StrContains("VIWEF", message[0]) &&
         (absl::ascii_isdigit(message[1]) || message[1] == ' ');
}

}  // namespace

absl::string_view StripLauncherPrefixes(absl::string_view line, Author* author) {
  TakeSrunLabel(&line, author);
  TakeActor(&line, author);
  const std::optional<RoleLabel> outer = TakeRoleLabel(&line);
  if (!outer) return line;
  if (const std::optional<RoleLabel> inner = TakeRoleLabel(&line)) {
    author->local_rank = outer->number;
    author->rank = inner->number;
  } else if (outer->role == "rank" && LooksLikePyTorch(line)) {
    author->rank = outer->number;
    author->rank_may_be_local = author->local_rank < 0;
  } else {
    author->local_rank = outer->number;
  }
  absl::ConsumePrefix(&line, " ");
  return line;
}

}  // namespace tracectl
