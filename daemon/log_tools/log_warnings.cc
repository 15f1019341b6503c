#include "daemon/log_tools/log_warnings.h"

#include "absl/strings/str_cat.h"
#include "util/text/units.h"

namespace tracectl {

void LogWarnings::OnProblem(const DiagnosticKind& kind, uint64_t line, absl::string_view subject) {
  if (++count_by_meaning_[kind.meaning] > max_per_kind_) return;
  warnings_.push_back(
      absl::StrCat(path_, ":", line, ": ", subject, subject.empty() ? "" : ": ", kind.meaning));
}

void LogWarnings::Finish(const ParserState& state) {
  static constexpr DiagnosticKind kNeverEnded = {"never_ended", Severity::kNote,
                                                 "a slice started and never ended"};
  for (const OpenSlices::Slice* slice : state.open_slices.OldestFirst()) {
    OnProblem(kNeverEnded, slice->line(),
              DescribeSlice(state.open_slices.NameOf(*slice), slice->id()));
  }
  for (const auto& [meaning, count] : count_by_meaning_) {
    if (count <= max_per_kind_) continue;
    const auto more = static_cast<int64_t>(count - max_per_kind_);
    warnings_.push_back(absl::StrCat(path_, ": ", CountOf(more, "more time"), ": ", meaning));
  }
}

}  // namespace tracectl
