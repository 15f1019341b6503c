#include "daemon/analysis/names.h"

#include <algorithm>
#include <initializer_list>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"

namespace tracectl {
namespace {

using Words = std::initializer_list<absl::string_view>;

bool ContainsAny(absl::string_view name, Words parts) {
  const std::string lower = absl::AsciiStrToLower(name);
  return std::ranges::any_of(parts, [&](auto part) { return absl::StrContains(lower, part); });
}

// As above, but only at the start of a word, so that "retrieval" is no "eval".
bool AnyWordStartsWith(absl::string_view name, Words stems) {
  for (size_t i = 0; i < name.size(); ++i) {
    const bool starts_word = i == 0 || !absl::ascii_isalpha(name[i - 1]) ||
                             (absl::ascii_isupper(name[i]) && absl::ascii_islower(name[i - 1]));
    const auto starts_here = [&](auto stem) {
      return absl::StartsWithIgnoreCase(name.substr(i), stem);
    };
    if (starts_word && std::ranges::any_of(stems, starts_here)) return true;
  }
  return false;
}

size_t LeadingRun(absl::string_view text, bool (*belongs)(unsigned char)) {
  return std::ranges::find_if_not(text, belongs) - text.begin();
}

}  // namespace

std::string FoldName(absl::string_view name) {
  // Shorter hexadecimal numbers are sizes and flags, as in "gemm_128x0x64".
  constexpr size_t kLeastAddressDigits = 6;
  std::string folded;
  folded.reserve(name.size());
  while (!name.empty()) {
    folded.push_back(name.front());
    name.remove_prefix(1);
    size_t digits = 0;
    if (folded.back() == '#' && !folded.ends_with(")#") && !folded.ends_with("type#")) {
      digits = LeadingRun(name, absl::ascii_isdigit);
    } else if (folded.ends_with("0x") &&
               (folded.size() == 2 || !absl::ascii_isalnum(folded[folded.size() - 3]))) {
      digits = LeadingRun(name, absl::ascii_isxdigit);
      if (digits < kLeastAddressDigits) digits = 0;
    }
    if (digits > 0) folded.push_back('*');
    name.remove_prefix(digits);
  }
  return folded;
}

std::optional<int64_t> ProfilerStepNumber(absl::string_view name) {
  int64_t number = 0;
  if (absl::ConsumePrefix(&name, "ProfilerStep#") && absl::SimpleAtoi(name, &number)) return number;
  return std::nullopt;
}

GpuWork ClassifyGpuWork(const Track& track, Label label) {
  if (track.device != Device::kGpu) return GpuWork::kNone;
  // XLA gives no categories, and repeats its streams' work on tracks of other names.
  const bool uncategorised = label.category.empty() && !absl::StartsWith(track.name, "XLA") &&
                             ContainsAny(track.name, {"stream"});
  if (ContainsAny(uncategorised ? label.name.substr(0, 6) : label.category, {"memcpy", "memset"})) {
    return GpuWork::kMemory;
  }
  if (!uncategorised && !absl::EqualsIgnoreCase(label.category, "kernel")) return GpuWork::kNone;
  return ContainsAny(label.name, {"nccl", "rccl"}) ? GpuWork::kCommunication : GpuWork::kCompute;
}

bool IsPointToPoint(absl::string_view operation) {
  return ContainsAny(operation, {"send", "recv", "coalesced"}) &&
         !ContainsAny(operation, {"gather", "reduce"});
}

std::string AfterPhase(absl::string_view phase) { return absl::StrCat("after ", phase); }

bool IsPause(absl::string_view phase) {
  return AnyWordStartsWith(phase, {"checkpoint", "ckpt", "save", "saving", "eval", "valid", "test",
                                   "compil", "init", "setup", "startup", "warmup", "profiler_dump",
                                   "保存", "检查点", "评估", "验证", "编译", "初始化"});
}

bool IsWaitingPhase(absl::string_view phase) {
  return ContainsAny(phase,
                     {"backward", "bwd", "reduce", "gather", "all_to_all", "alltoall", "broadcast",
                      "barrier", "sync", "nccl", "recv", "反向", "同步", "通信"}) ||
         AnyWordStartsWith(phase, {"comm", "wait", "bubble", "idle", "等待"});
}

bool IsInputPhase(absl::string_view phase) {
  return AnyWordStartsWith(phase, {"data", "load", "read", "fetch", "batch", "input", "数据"});
}

FailureKind ClassifyFailure(absl::string_view name) {
  if (ContainsAny(name, {"timeout"})) return FailureKind::kTimeout;
  if (name == "nan_loss") return FailureKind::kBadResult;
  if (name == "nccl_error" || name == "gloo_error" || name == "launch_failed")
    return FailureKind::kPeerError;
  if (name == "worker_failed" || name == "root_cause") return FailureKind::kFirstExit;
  return name == "cancelled" ? FailureKind::kCancelled : FailureKind::kOwnError;
}

}  // namespace tracectl
