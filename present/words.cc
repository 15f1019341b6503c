#include "present/words.h"

#include <initializer_list>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

namespace tracectl {
namespace {

// Values count from 1. A newer daemon may send one that has no word here.
absl::string_view NthWord(size_t value, std::initializer_list<const char*> words) {
  return value >= 1 && value <= words.size() ? words.begin()[value - 1] : "";
}

}  // namespace

absl::string_view WordFor(v1::EventKind kind) {
  return NthWord(kind, {"slice", "instant", "counter"});
}

absl::string_view WordFor(v1::Device device) { return NthWord(device, {"cpu", "gpu"}); }

absl::string_view WordFor(v1::Source::Format format) { return NthWord(format, {"trace", "log"}); }

absl::string_view WordFor(v1::Source::State state) {
  return NthWord(state, {"loading", "live", "complete", "partial", "refused", "skipped"});
}

absl::string_view WordFor(v1::Source::Clock clock) {
  return NthWord(clock, {"wall", "estimated", "relative"});
}

absl::string_view WordFor(v1::Diagnostic::Severity severity) {
  return NthWord(severity, {"note", "repaired", "skipped"});
}

std::string DescribeGap(const v1::Gap& gap) {
  if (absl::StrContains(gap.message(), gap.peer())) return gap.message();
  return absl::StrCat(gap.peer(), ": ", gap.message());
}

}  // namespace tracectl
