#include "daemon/analysis/collect/sampled_process.h"

#include <algorithm>
#include <span>

#include "absl/strings/str_cat.h"
#include "daemon/index/nesting.h"

namespace tracectl {
namespace {

SampledProcess::Topic TopicOf(Role role) {
  if (role >= Role::kRunning && role <= Role::kSilent) return Role::kRunning;
  return role >= Role::kJoined && role <= Role::kProcessEnd ? Role::kJoined : role;
}

void ForEachRow(const SelectedStrip& strip, TimeRange range, const auto& visit) {
  StripCursor cursor(strip.strip(), range);
  for (std::span rows = cursor.Next(); !rows.empty(); rows = cursor.Next()) {
    for (const Row& row : rows) visit(row);
  }
}

// A strip's slices do not overlap, so only this one can cover `time_ns`.
std::optional<Row> LastToStartBy(const SelectedStrip& strip, int64_t time_ns) {
  const uint32_t end = strip.strip().LowerBound(time_ns + 1);
  return end == 0 ? std::nullopt : strip.strip().At(end - 1);
}

}  // namespace

SampledProcess::SampledProcess(const WorkerTracks& worker) {
  for (const SourceTrack& track : worker.tracks) tracks_[TopicOf(RoleOfTrack(track))] = track;
}

std::vector<SelectedStrip> SampledProcess::Strips(Topic topic, TimeRange range) const {
  const auto track = tracks_.find(topic);
  return track == tracks_.end() ? std::vector<SelectedStrip>() : StripsOf(track->second, range);
}

std::vector<FoundEvent> SampledProcess::Events(Topic topic, TimeRange range) const {
  std::vector<FoundEvent> events;
  ForEachRows(topic, range, [&](const SelectedStrip& strip, std::span<const Row> rows) {
    if (events.empty()) events.reserve(rows.size());
    for (const Row& row : rows) events.push_back({strip, row});
  });
  return events;
}

void SampledProcess::ForEachRows(
    Topic topic, TimeRange range,
    absl::FunctionRef<void(const SelectedStrip&, std::span<const Row>)> visit) const {
  for (const SelectedStrip& strip : Strips(topic, range)) {
    StripCursor cursor(strip.strip(), range);
    for (std::span rows = cursor.Next(); !rows.empty(); rows = cursor.Next()) visit(strip, rows);
  }
}

std::optional<FoundEvent> SampledProcess::SliceAt(Topic topic, int64_t time_ns) const {
  const std::vector<FoundEvent> slices = Events(topic, {time_ns, time_ns + 1});
  return slices.empty() ? std::nullopt : std::optional(slices.back());
}

std::vector<FoundEvent> SampledProcess::Last(Role role, int64_t end_ns, size_t count) const {
  const auto track = tracks_.find(TopicOf(role));
  if (track == tracks_.end()) return {};
  return FindLastEvents({&track->second, 1}, end_ns, count,
                        [role](Label label) { return label.role == role; });
}

SampledProcess::Stack SampledProcess::StackAt(int64_t time_ns) const {
  Stack stack;
  for (const SelectedStrip& strip : Strips(Role::kFrame, {.end_ns = time_ns + 1})) {
    if (!strip.entry->has_open && strip.entry->last_end_ns <= time_ns) {
      stack.since_ns = std::max(stack.since_ns, strip.entry->last_end_ns);
    } else if (const std::optional<Row> row = LastToStartBy(strip, time_ns)) {
      const bool is_on_stack = SliceEnd(*row) > time_ns;
      if (is_on_stack) stack.frames.push_back({strip, *row});
      stack.since_ns = std::max(stack.since_ns, is_on_stack ? row->start_ns : SliceEnd(*row));
    }
  }
  std::ranges::sort(stack.frames, StartsBefore, &FoundEvent::row);
  return stack;
}

int64_t SampledProcess::LongestStay(const FoundEvent& frame, TimeRange range) const {
  int64_t longest_ns = 0;
  for (const SelectedStrip& strip : Strips(Role::kFrame, range)) {
    if (strip.entry->lane != frame.strip.entry->lane) continue;
    ForEachRow(strip, range, [&](const Row& row) {
      if (row.payload > longest_ns && SliceEnd(row) <= range.end_ns &&
          strip.segment->label(row.label).name == LabelOf(frame).name) {
        longest_ns = row.payload;
      }
    });
  }
  return longest_ns;
}

std::optional<int64_t> SampledProcess::StepAt(int64_t time_ns) const {
  const std::vector<FoundEvent> last = Last(Role::kStep, time_ns + 1, 1);
  return last.empty() ? std::nullopt : args_.Integer(last.front(), "step");
}

Extent SampledProcess::StepStarts() const {
  Extent starts;
  for (const SelectedStrip& strip : Strips(Role::kStep, {})) {
    starts.Include({strip.entry->first_start_ns, strip.entry->last_start_ns});
  }
  return starts;
}

int32_t SampledProcess::WorldSize() const {
  constexpr int64_t kMostRanks = 1 << 20;
  const std::vector<FoundEvent> joined = Last(Role::kJoined, kMaxTime, 1);
  const int64_t size = joined.empty() ? 0 : args_.Integer(joined.front(), "world_size").value_or(0);
  return static_cast<int32_t>(std::clamp<int64_t>(size, 0, kMostRanks));
}

std::vector<std::string> FrameTexts(const SampledProcess::Stack& stack) {
  std::vector<std::string> texts;
  texts.reserve(stack.frames.size());
  for (const FoundEvent& frame : stack.frames) {
    const Label label = LabelOf(frame);
    texts.push_back(
        absl::StrCat(label.category.substr(0, label.category.rfind('/') + 1), label.name));
  }
  return texts;
}

}  // namespace tracectl
