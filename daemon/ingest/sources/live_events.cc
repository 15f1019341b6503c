#include "daemon/ingest/sources/live_events.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"

namespace tracectl {

LiveEvents::OpenSlice LiveEvents::OpenSlice::Of(const Event& event, uint32_t lane) {
  const uint32_t name_end = event.name.size();
  const uint32_t category_end = name_end + event.category.size();
  const uint32_t args_end = category_end + event.args.size();
  return {event.track,
          lane,
          event.start_ns,
          absl::StrCat(event.name, event.category, event.args, event.lines),
          {name_end, category_end, args_end},
          event.role};
}

Event LiveEvents::OpenSlice::View(uint64_t ordinal) const {
  const absl::string_view all = text;
  return {.track = track,
          .ordinal = ordinal,
          .start_ns = start_ns,
          .dur_ns = kOpenDuration,
          .name = all.substr(0, ends[0]),
          .category = all.substr(ends[0], ends[1] - ends[0]),
          .args = all.substr(ends[1], ends[2] - ends[1]),
          .lines = all.substr(ends[2]),
          .role = role};
}

LiveEvents::LiveEvents(const stored::LiveState& saved, std::shared_ptr<const Segment> open)
    : open_(std::move(open)) {
  for (const stored::TrackLanes& track : saved.tracks()) {
    std::vector<LiveLanes::Lane> lanes;
    for (const stored::Lane& lane : track.lanes()) {
      LiveLanes::Lane& spans = lanes.emplace_back();
      for (int i = 0; i + 1 < lane.busy_ns_size(); i += 2) {
        spans.push_back({lane.busy_ns(i), lane.busy_ns(i + 1)});
      }
    }
    lanes_.emplace_back(std::move(lanes));
  }
  if (saved.extents_size() == 4) {
    dated_ = {saved.extents(0), saved.extents(1)};
    undated_ = {saved.extents(2), saved.extents(3)};
  }
  if (!open_) return;
  ForEachEvent(*open_, [this](const Event& event, uint32_t lane) {
    open_slices_.emplace(event.ordinal, OpenSlice::Of(event, lane));
  });
}

void LiveEvents::Save(stored::LiveState& state) const {
  state.clear_tracks();
  for (const LiveLanes& lanes : lanes_) {
    stored::TrackLanes& track = *state.add_tracks();
    for (const LiveLanes::Lane& spans : lanes.lanes()) {
      stored::Lane& lane = *track.add_lanes();
      for (const TimeRange& span : spans) {
        lane.add_busy_ns(span.begin_ns);
        lane.add_busy_ns(span.end_ns);
      }
    }
  }
  state.clear_extents();
  for (const Extent& extent : {dated_, undated_}) {
    state.add_extents(extent.first_ns);
    state.add_extents(extent.last_ns);
  }
}

void LiveEvents::Add(const Event& event) {
  Cover(event);
  if (event.kind != EventKind::kSlice) return Finish(event, 0);
  if (event.track >= lanes_.size()) lanes_.resize(event.track + 1);
  const uint32_t lane = lanes_[event.track].Assign(
      {event.start_ns, Reach(EventKind::kSlice, event.start_ns, event.dur_ns)});
  if (event.dur_ns != kOpenDuration) return Finish(event, lane);
  open_slices_.emplace(event.ordinal, OpenSlice::Of(event, lane));
  open_ = nullptr;
}

void LiveEvents::Close(const Event& slice) {
  const auto open = open_slices_.find(slice.ordinal);
  if (open == open_slices_.end()) return Add(slice);
  const uint32_t lane = open->second.lane;
  open_slices_.erase(open);
  Cover(slice);
  lanes_[slice.track].Close(lane, Reach(EventKind::kSlice, slice.start_ns, slice.dur_ns));
  Finish(slice, lane);
  open_ = nullptr;
}

void LiveEvents::Abandon(const EventKey& slice) {
  const auto open = open_slices_.extract(slice.ordinal);
  if (!open) return;
  Finish(open.mapped().View(slice.ordinal), open.mapped().lane);
  open_ = nullptr;
}

void LiveEvents::Finish(const Event& event, uint32_t lane) {
  finished_.Add(event, lane);
  finished_bytes_ += 2 * sizeof(Row) + event.args.size() + event.lines.size();
}

void LiveEvents::Cover(const Event& event) {
  ++changes_;
  const int64_t length = event.kind == EventKind::kSlice ? std::max<int64_t>(event.dur_ns, 0) : 0;
  (event.start_ns >= kFirstPlausibleDateNs ? dated_ : undated_)
      .Include({event.start_ns, event.start_ns + length});
}

std::shared_ptr<const Segment> LiveEvents::TakeFinished() {
  finished_bytes_ = 0;
  return finished_.empty() ? nullptr : finished_.Build();
}

const std::shared_ptr<const Segment>& LiveEvents::open() {
  if (!open_ && !open_slices_.empty()) {
    SegmentBuilder builder;
    for (const auto& [ordinal, slice] : open_slices_) builder.Add(slice.View(ordinal), slice.lane);
    open_ = builder.Build();
  }
  return open_;
}

std::shared_ptr<const Segment> LiveEvents::TakeAll() {
  for (const auto& [ordinal, slice] : open_slices_) finished_.Add(slice.View(ordinal), slice.lane);
  return finished_.Build();
}

}  // namespace tracectl
