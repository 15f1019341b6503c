#include "tests/support/snapshot_builder.h"

#include <algorithm>
#include <utility>

#include "daemon/formats/roles/role_names.h"
#include "daemon/index/nesting.h"

namespace tracectl {

uint32_t SourceBuilder::AddTrack(Track track, std::optional<int32_t> rank,
                                 const std::string& host) {
  auto& processes = layout.processes;
  const auto process = std::ranges::find_if(
      processes, [&](const Process& p) { return p.rank == rank && p.host == host; });
  track.process = process - processes.begin();
  if (process == processes.end()) {
    processes.push_back({.pid = std::to_string(track.process),
                         .host = host,
                         .rank = rank,
                         .logged = info.format == SourceFormat::kLog});
  }
  layout.tracks.push_back(std::move(track));
  return layout.tracks.size() - 1;
}

EventKey SourceBuilder::Add(Event event) {
  event.kind = layout.tracks.at(event.track).kind;
  event.ordinal = next_ordinal_++;
  if (const Track& track = layout.tracks[event.track]; event.role == Role::kNone) {
    event.role = RoleNames().Of({.logged = info.format == SourceFormat::kLog,
                                 .kind = track.kind,
                                 .device = track.device,
                                 .track = track.name,
                                 .category = event.category,
                                 .name = event.name});
  }
  size_t lane = 0;
  if (event.kind == EventKind::kSlice) {
    lane_ends_.resize(layout.tracks.size());
    std::vector<int64_t>& ends = lane_ends_[event.track];
    while (lane < ends.size() && lane < kMaxLanes - 1 && ends[lane] > event.start_ns) ++lane;
    if (lane == ends.size()) ends.push_back(kMinTime);
    ends[lane] = std::max(ends[lane], SliceEnd({event.start_ns, event.dur_ns}));
  }
  segment_.Add(event, lane);
  return {event.track, event.start_ns, event.ordinal};
}

void SourceBuilder::AddFlow(const EventKey& from, const EventKey& to, Label label) {
  segment_.AddFlow(from, to, label);
}

void SourceBuilder::SealSegment() {
  if (!segment_.empty()) sealed_.push_back(segment_.Build());
}

std::shared_ptr<const Source> SourceBuilder::Build() {
  SealSegment();
  for (const auto& segment : sealed_) info.extent.Include(segment->extent());
  return std::make_shared<Source>(
      Source{.info = info, .layout = std::make_shared<Layout>(layout), .segments = sealed_});
}

SourceBuilder& SnapshotBuilder::AddSource(const std::string& path, SourceFormat format,
                                          const std::string& run) {
  SourceBuilder& source = sources_.emplace_back();
  source.info = {.id = sources_.size(),
                 .run = run,
                 .path = path,
                 .format = format,
                 .state = SourceState::kComplete};
  return source;
}

std::shared_ptr<const Snapshot> SnapshotBuilder::Build() {
  auto snapshot = std::make_shared<Snapshot>();
  for (SourceBuilder& source : sources_) snapshot->sources.push_back(source.Build());
  return snapshot;
}

}  // namespace tracectl
