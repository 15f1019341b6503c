#include "daemon/store/segment/segment_builder.h"

#include <algorithm>
#include <utility>

#include "daemon/store/segment/detail_reader.h"
#include "util/parallel.h"
#include "util/sort.h"

namespace tracectl {
namespace {

constexpr size_t kShareBytes = 512 << 10;

}  // namespace

void SegmentBuilder::Add(const Event& event, uint32_t lane) {
  int64_t payload = 0;
  if (event.kind == EventKind::kSlice) payload = event.dur_ns;
  if (event.kind == EventKind::kCounter) payload = CounterPayload(event.value);
  LaneRows& to = lanes_[uint64_t{event.track} << 32 | lane];
  to.kind = event.kind;
  const Label label = {event.name, event.category, event.role};
  const bool same_label = !to.rows.empty() && to.last_label == label;
  const uint32_t index = same_label ? to.rows.back().label : labels_.Intern(label);
  if (!same_label) to.last_label = labels_[index];
  to.rows.emplace_back(event.start_ns, payload, event.ordinal, index);
  if (event.args.empty() && event.lines.empty()) return;
  texts_.emplace_back(event.ordinal, text_.size(), event.args.size(), event.lines.size());
  if (!event.args.empty()) text_.append(event.args.data(), event.args.size());
  text_.append(event.lines.data(), event.lines.size());
}

void SegmentBuilder::AddFlow(const EventKey& from, const EventKey& to, Label label) {
  flows_.push_back({from, to, labels_.Intern(label)});
}

std::shared_ptr<const Segment> SegmentBuilder::Build() {
  std::string bytes;
  SegmentWriter writer([&](absl::string_view more) {
    bytes.append(more.data(), more.size());
    return absl::OkStatus();
  });
  std::vector<std::pair<uint64_t, LaneRows*>> lanes;
  lanes.reserve(lanes_.size());
  for (auto& [place, lane] : lanes_) lanes.emplace_back(place, &lane);
  std::ranges::sort(lanes);
  SortNearlySorted(std::span(texts_),
                   [](const Text& a, const Text& b) { return a.ordinal < b.ordinal; });

  // A live log's few events make one share, and so stay on this thread.
  const size_t shares = 1 + std::min(text_.size() / kShareBytes, texts_.size());
  ParallelFor(shares, [&](size_t share, int /*worker*/) {
    for (size_t i = share; i < lanes.size(); i += shares) {
      const auto [place, lane] = lanes[i];
      SortNearlySorted(std::span(lane->rows),
                       [](const Row& a, const Row& b) { return StartsBefore(a, b); });
      writer.AddRows(place >> 32, static_cast<uint32_t>(place), lane->kind, lane->rows);
    }
    const size_t first = texts_.size() * share / shares;
    WriteDetails(std::span(texts_).subspan(first, texts_.size() * (share + 1) / shares - first),
                 writer);
  });
  writer.AddFlows(std::move(flows_));
  writer.Finish(labels_).IgnoreError();  // The sink above cannot fail.

  // More large batches are likely to follow one, and fresh memory costs as much as filling it.
  if (shares > 1) {
    Empty();
  } else {
    *this = SegmentBuilder();
  }
  return Segment::Open(std::move(bytes)).value();
}

void SegmentBuilder::Empty() {
  absl::erase_if(lanes_, [](const auto& lane) { return lane.second.rows.empty(); });
  for (auto& [place, lane] : lanes_) lane.rows.clear();
  labels_ = {};
  flows_.clear();
  texts_.clear();
  text_.clear();
}

void SegmentBuilder::WriteDetails(std::span<const Text> texts, SegmentWriter& writer) const {
  thread_local DetailBlockBuilder details;
  for (const Text& text : texts) {
    const char* args = text_.data() + text.offset;
    details.Add(text.ordinal, {args, text.args_size}, {args + text.args_size, text.lines_size});
  }
  writer.AddDetails(details.Take());
}

void ForEachEvent(const Segment& segment, absl::FunctionRef<void(const Event&, uint32_t)> visit) {
  DetailReader reader;
  for (const StripEntry& entry : segment.strips()) {
    StripCursor cursor(segment.strip(entry), {});
    for (std::span rows = cursor.Next(); !rows.empty(); rows = cursor.Next()) {
      for (const Row& row : rows) {
        const Label label = segment.label(row.label);
        const Details details = reader.Read(segment, row.ordinal);
        visit({.kind = entry.kind,
               .track = entry.track,
               .ordinal = row.ordinal,
               .start_ns = row.start_ns,
               .dur_ns = entry.kind == EventKind::kSlice ? row.payload : 0,
               .value = entry.kind == EventKind::kCounter ? row.value() : 0,
               .name = label.name,
               .category = label.category,
               .args = details.args,
               .lines = details.lines,
               .role = label.role},
              entry.lane);
      }
    }
  }
}

}  // namespace tracectl
