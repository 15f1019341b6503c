#include "present/wording/stack_text.h"

#include <algorithm>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"

namespace tracectl {
namespace {

absl::string_view FunctionOf(absl::string_view frame) { return frame.substr(frame.rfind(' ') + 1); }

bool IsOfPackage(absl::string_view frame) { return absl::StrContains(frame, "-packages/"); }

// The innermost one that a user would know: their own, or a package's with a public name that is no
// decorator's. Where their code calls Python's own library, it is that call. `stack` is not empty.
const std::string& CalledFrame(const Frames& stack) {
  const auto own = std::find_if_not(stack.rbegin(), stack.rend(), IsLibraryFrame);
  const auto called = std::find_if(stack.rbegin(), own, [](const std::string& frame) {
    const absl::string_view function = FunctionOf(frame);
    return IsOfPackage(frame) && !absl::StartsWith(function, "wrap") &&
           (!absl::StartsWith(function, "_") || absl::EndsWith(function, "__"));
  });
  if (called != own) return *called;
  return own == stack.rbegin() ? *own : own[-1];
}

}  // namespace

bool IsLibraryFrame(absl::string_view frame) {
  return IsOfPackage(frame) || absl::StrContains(frame, "/lib/python") ||
         absl::StrContains(frame, "<frozen ");
}

absl::string_view ShortFrame(absl::string_view frame) { return frame.substr(frame.rfind('/') + 1); }

absl::string_view OwnFrame(const Frames& stack) {
  const auto own = std::find_if_not(stack.rbegin(), stack.rend(), IsLibraryFrame);
  return ShortFrame(own == stack.rend() ? *stack.rbegin() : *own);
}

Frames TellingFrames(const Frames& stack) {
  Frames telling;
  const std::string* called = stack.empty() ? nullptr : &CalledFrame(stack);
  for (const std::string& frame : stack) {
    if (!IsLibraryFrame(frame) || &frame == called) *telling.Add() = frame;
  }
  return telling;
}

std::string BriefStack(const Frames& stack) {
  constexpr size_t kMostFrames = 6;
  const Frames telling = TellingFrames(stack);
  std::vector<absl::string_view> frames(telling.size());
  std::ranges::transform(telling, frames.begin(), ShortFrame);
  // It only calls main().
  if (frames.size() > 2 && FunctionOf(frames.front()) == "<module>") frames.erase(frames.begin());
  if (frames.size() > kMostFrames) {
    frames.erase(frames.begin() + 2, frames.end() - (kMostFrames - 2));
    frames[1] = "...";
  }
  return absl::StrJoin(frames, " > ");
}

absl::string_view InnermostCall(const Frames& stack) {
  if (stack.empty()) return "";
  const std::string& called = CalledFrame(stack);
  return IsLibraryFrame(called) ? FunctionOf(called) : ShortFrame(called);
}

}  // namespace tracectl
