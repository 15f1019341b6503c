#include "daemon/store/segment_builder.h"

#include <algorithm>
#include <utility>

#include "daemon/store/detail_reader.h"

namespace tracectl {

void SegmentBuilder::Add(const Event& event, uint32_t lane) {
  int64_t payload = 0;
  if (event.kind == EventKind::kSlice) payload = event.dur_ns;
  if (event.kind == EventKind::kCounter) payload = CounterPayload(event.value);
  LaneRows& rows = lanes_[{event.track, lane}];
  rows.kind = event.kind;
  rows.rows.push_back(
      {event.start_ns, payload, event.ordinal, labels_.Intern({event.name, event.category})});
  if (event.args.empty() && event.lines.empty()) return;
  texts_.push_back({event.ordinal, text_.size(), static_cast<uint32_t>(event.args.size()),
                    static_cast<uint32_t>(event.lines.size())});
  text_.append(event.args.data(), event.args.size()).append(event.lines.data(), event.lines.size());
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
  for (auto& [place, lane] : lanes_) {
    if (!std::ranges::is_sorted(lane.rows, StartsBefore))
      std::ranges::sort(lane.rows, StartsBefore);
    writer.AddRows(place.first, place.second, lane.kind, lane.rows);
  }

  thread_local DetailBlockBuilder details;
  std::ranges::sort(texts_, {}, &Text::ordinal);
  for (const Text& text : texts_) {
    const char* args = text_.data() + text.offset;
    details.Add(text.ordinal, {{args, text.args_size}, {args + text.args_size, text.lines_size}});
  }
  writer.AddDetails(details.Take());
  writer.AddFlows(std::move(flows_));
  writer.Finish(labels_).IgnoreError();  // The sink above cannot fail.

  *this = SegmentBuilder();
  return Segment::Open(std::move(bytes)).value();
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
               .lines = details.lines},
              entry.lane);
      }
    }
  }
}

}  // namespace tracectl
