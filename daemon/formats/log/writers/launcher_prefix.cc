#include "daemon/formats/log/writers/launcher_prefix.h"

#include <algorithm>
#include <array>
#include <optional>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"

namespace tracectl {
namespace {

constexpr size_t kMaxRankDigits = 6;
constexpr size_t kMaxPrefixBytes = 160;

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
    author->task_in_doubt = true;
    *line = rest;
  }
}

// "[1,3]<stdout>:" from mpirun, where 1 is the job, or "[3]<stderr>:" from Horovod.
bool TakeMpiTag(absl::string_view* line, Author* author) {
  if (!absl::StartsWith(*line, "[")) return false;
  const size_t close = line->substr(0, kMaxPrefixBytes).find(']');
  if (close == absl::string_view::npos) return false;
  absl::string_view rest = line->substr(close + 1);
  if (!absl::ConsumePrefix(&rest, "<stdout>:") && !absl::ConsumePrefix(&rest, "<stderr>:")) {
    return false;
  }
  absl::string_view task = line->substr(line->find_last_of("[,", close) + 1);
  if (!TakeSmallNumber(&task, kMaxRankDigits, &author->task)) return false;
  absl::ConsumePrefix(&rest, " ");
  *line = rest;
  return true;
}

// "[pod/train-worker-0/pytorch] ", from `kubectl logs --prefix`.
bool TakePod(absl::string_view* line, Author* author) {
  absl::string_view rest = *line;
  if (!absl::ConsumePrefix(&rest, "[pod/")) return false;
  const size_t close = rest.substr(0, 2 * kMaxPrefixBytes).find("] ");
  if (close == absl::string_view::npos) return false;
  author->node = author->host = rest.substr(0, std::min(close, rest.find('/')));
  *line = rest.substr(close + 2);
  return true;
}

// "2024-06-20T15:39:15.040123456Z ", from `kubectl logs --timestamps` or `docker logs -t`. The
// node's own files go on with "stdout F ".
Stamp TakeRelayTime(absl::string_view* line) {
  constexpr size_t kDateBytes = sizeof "2024-06-20" - 1;
  if (line->size() <= kDateBytes || (*line)[kDateBytes] != 'T' || (*line)[4] != '-') return {};
  const size_t end = line->substr(0, kMaxPrefixBytes).find(' ');
  const Stamp stamp = FindLeadingStamp(line->substr(0, end));
  if (end == absl::string_view::npos || stamp.kind != Stamp::Kind::kAbsolute) return {};
  absl::string_view rest = line->substr(end + 1);
  const bool names_stream =
      std::ranges::any_of(std::array{"stdout F ", "stderr F ", "stdout P ", "stderr P "},
                          [&](const char* stream) { return absl::ConsumePrefix(&rest, stream); });
  // Without nanoseconds, it is the program's own.
  constexpr size_t kLastDigitAt = sizeof "2024-06-20T15:39:15.040123456" - 2;
  const bool has_nanoseconds =
      end > kLastDigitAt && absl::c_all_of(line->substr(kLastDigitAt - 8, 9), absl::ascii_isdigit);
  if (!names_stream && !has_nanoseconds) return {};
  *line = rest;
  return stamp;
}

// "(TaskRunner pid=123) " or "(WorkerDict pid=123, ip=10.0.0.2) ".
bool TakeActor(absl::string_view* line, Author* author) {
  if (!absl::StartsWith(*line, "(")) return false;
  const size_t close = line->substr(0, kMaxPrefixBytes).find(") ");
  if (close == absl::string_view::npos) return false;
  const absl::string_view inside = line->substr(1, close - 1);
  const size_t pid_at = inside.find("pid=");
  if (pid_at == absl::string_view::npos) return false;
  absl::string_view rest = inside.substr(pid_at + 4);
  if (!TakeSmallNumber(&rest, 9, &author->pid)) return false;
  author->name = absl::StripTrailingAsciiWhitespace(inside.substr(0, pid_at));
  if (absl::ConsumePrefix(&rest, ", ip=")) author->host = rest;
  line->remove_prefix(close + 2);
  return true;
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

// Programs open their own lines with "fold0: " or "Thread-1 | ", so only these names are trusted.
bool LooksLikeNode(absl::string_view name) {
  constexpr absl::string_view kWords[] = {"gpu",    "node",   "host",    "dgx",      "ip-",
                                          "master", "server", "worker-", "trainer-", "compute"};
  return std::ranges::count(name, '.') == 3 ||
         std::ranges::any_of(kWords, [&](auto word) { return absl::StrContains(name, word); });
}

// "gpu07: " from pdsh, which DeepSpeed launches with, or "trainer-1  | " from docker compose.
bool TakeNodeLabel(absl::string_view* line, Author* author) {
  const auto in_name = [](char c) {
    return absl::ascii_isalnum(c) || c == '-' || c == '.' || c == '_';
  };
  // Most lines open with a date, and leave here.
  const bool is_address = !line->empty() && !absl::ascii_isalpha(line->front());
  if (is_address && std::ranges::count(line->substr(0, 4), '.') == 0) return false;
  const absl::string_view head = line->substr(0, kMaxPrefixBytes);
  const absl::string_view name =
      head.substr(0, std::ranges::find_if_not(head, in_name) - head.begin());
  if (name.empty()) return false;
  absl::string_view rest = line->substr(name.size());
  const bool is_host = absl::ConsumePrefix(&rest, ": ");
  if (!is_host) {
    rest = absl::StripLeadingAsciiWhitespace(rest);
    if (!absl::ConsumePrefix(&rest, "| ") || !absl::ascii_isdigit(name.back())) return false;
  }
  if (is_address && std::ranges::count(name, '.') != 3) return false;

  // Only what opens a line proves that the name is no part of it.
  const bool numbered = std::ranges::any_of(name, absl::ascii_isdigit);
  const bool stamped = (numbered || absl::StartsWith(rest, "[")) && FindLeadingStamp(rest);
  const bool from_launcher = stamped && absl::StrContains(rest, "[INFO] [launch.py:");
  absl::string_view inner = rest;
  Author ignored;
  const bool proven = from_launcher || (stamped && LooksLikeNode(name)) || TakeRoleLabel(&inner) ||
                      TakeActor(&inner, &ignored);
  // "INFO: " is for FindLeadingStamp to pass over.
  if (!proven && !numbered && std::ranges::any_of(name, absl::ascii_isupper)) return false;
  *line = rest;
  author->node = name;
  author->node_in_doubt = !proven;
  if (is_host) author->host = name;
  return true;
}

}  // namespace

absl::string_view StripLauncherPrefixes(absl::string_view line, Author* author, Stamp* relayed) {
  const bool has_node = TakePod(&line, author) || TakeNodeLabel(&line, author);
  const Stamp relay_time = author->node_in_doubt ? Stamp() : TakeRelayTime(&line);
  if (relayed != nullptr) *relayed = relay_time;
  if (!TakeMpiTag(&line, author) && !has_node && !relay_time) TakeSrunLabel(&line, author);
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
