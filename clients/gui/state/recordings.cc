#include "clients/gui/state/recordings.h"

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "absl/strings/str_cat.h"
#include "clients/gui/state/ranges.h"
#include "util/text/file_name.h"

namespace tracectl::gui {

std::vector<Recording> FindRecordings(const v1::ListSourcesResponse& listed) {
  std::vector<const v1::Source*> traces;
  for (const v1::Source& source : listed.sources()) {
    if (source.format() == v1::Source::FORMAT_TRACE && source.has_extent()) {
      traces.push_back(&source);
    }
  }
  std::ranges::stable_sort(traces, {},
                           [](const v1::Source* trace) { return trace->extent().first_ns(); });
  std::vector<Recording> recordings;
  for (const v1::Source* trace : traces) {
    const TimeSpan span = SpanOf(trace->extent());
    if (recordings.empty() || span.begin_ns > recordings.back().span.end_ns) {
      recordings.push_back({.span = span,
                            .title = std::string(FileNameOf(trace->path())),
                            .alignment_ns = SpanOf(traces[0]->extent()).begin_ns - span.begin_ns});
    }
    Recording& last = recordings.back();
    last.span.end_ns = std::max(last.span.end_ns, span.end_ns);
    last.source_keys.push_back(trace->key());
  }
  for (Recording& recording : recordings) {
    const size_t others = recording.source_keys.size() - 1;
    if (others > 0) absl::StrAppend(&recording.title, " and ", others, " more");
  }
  return recordings;
}

bool LieFarApart(std::span<const Recording> recordings, const v1::ListSourcesResponse& listed) {
  // More are a profiler's schedule, and not a comparison.
  constexpr size_t kMostAligned = 8;
  constexpr int64_t kLeastGapNs = 60'000'000'000;
  constexpr int64_t kLeastGapInLengths = 10;
  const bool logged = std::ranges::any_of(listed.sources(), [](const v1::Source& source) {
    return source.format() == v1::Source::FORMAT_LOG && source.has_extent();
  });
  if (logged || recordings.size() < 2 || recordings.size() > kMostAligned) return false;
  int64_t longest_ns = 0;
  for (const Recording& one : recordings) longest_ns = std::max(longest_ns, one.span.length_ns());
  const int64_t apart_ns = -recordings.back().alignment_ns;
  return apart_ns >= kLeastGapNs && apart_ns / kLeastGapInLengths >= longest_ns;
}

}  // namespace tracectl::gui
