#include "clients/gui/fetch/tile_fetcher.h"

#include <algorithm>
#include <cstdint>
#include <memory>
#include <set>
#include <span>
#include <utility>
#include <vector>

#include "clients/gui/fetch/call_scope.h"
#include "clients/gui/state/ranges.h"

namespace tracectl::gui {
namespace {

constexpr size_t kMaxFlights = 8;
constexpr size_t kMaxPrefetchFlights = 3;

LaneId IdOf(const WantedLane& lane) { return {lane.node->track_id, lane.lane}; }

// Spares the daemon the lanes of traces that were recorded at another time.
bool MayHaveItems(const v1::Track& track, const TimeSpan& span) {
  if (track.from_log()) return true;
  const int64_t last_ns = std::max(track.extent().last_ns(), track.source_end_ns());
  return span.end_ns > track.extent().first_ns() && span.begin_ns <= last_ns;
}

v1::ViewportRequest TileRequest(Tile tile, std::span<const WantedLane* const> lanes,
                                const v1::Filter& filter) {
  v1::ViewportRequest request;
  request.set_compact(true);
  *request.mutable_filter() = filter;
  *request.mutable_filter()->mutable_range() = AbsoluteRange(tile.span());
  request.set_width_px(1 << Tile::kBucketBits);
  const WantedLane* before = nullptr;
  v1::ViewportRequest::Lanes* adjacent = nullptr;
  for (const WantedLane* lane : lanes) {
    if (before == nullptr || lane->node != before->node || lane->lane != before->lane + 1) {
      adjacent = request.add_lanes();
      adjacent->set_track_key(lane->node->track->key());
      adjacent->set_first(lane->lane);
    }
    adjacent->set_count(adjacent->count() + 1);
    before = lane;
  }
  return request;
}

}  // namespace

void TileFetcher::Want(std::span<const WantedLane> lanes, int level, const v1::Filter& filter,
                       uint64_t version) {
  std::erase_if(flights_, [](const Flight& flight) { return !flight.call.running(); });
  for (Flight& flight : flights_) flight.wanted = false;
  Needs visible;
  Needs nearby;
  complete_ = true;
  for (const WantedLane& lane : lanes) {
    complete_ &= Need(lane, lane.span, level, lane.min_version, &visible);
    // What a pan would show next, and a zoom out; a zoom in can stretch what is in view.
    Need(lane, lane.span.Padded(0.4), level, 0, &nearby);
    Need(lane, lane.span.Padded(0.5), std::min(level + 1, Tile::kMaxLevel), 0, &nearby);
  }
  std::erase_if(flights_, [](const Flight& flight) { return !flight.wanted; });
  if ((visible.empty() && nearby.empty()) || !calls_.clock().Reached(retry_at_)) return;
  if (!visible.empty()) {
    Send(visible, kMaxFlights, filter, version);
  } else if (complete_) {
    Send(nearby, kMaxPrefetchFlights, filter, version);
  }
}

bool TileFetcher::Need(const WantedLane& lane, const TimeSpan& span, int level,
                       uint64_t min_version, Needs* needs) {
  bool cached = true;
  const Tile last = Tile::At(span.end_ns - 1, level);
  for (Tile tile = Tile::At(span.begin_ns, level); tile <= last; ++tile.index) {
    const TileCache::Entry* entry = cache_.Find(IdOf(lane), tile);
    if (entry != nullptr && entry->version >= min_version) continue;
    if (entry == nullptr && !MayHaveItems(*lane.node->track, tile.span())) continue;
    cached = false;
    const auto flight = std::ranges::find_if(flights_, [&](const Flight& candidate) {
      return candidate.tile == tile && candidate.lanes.contains(IdOf(lane));
    });
    if (flight != flights_.end()) {
      flight->wanted = true;
    } else {
      (*needs)[tile].push_back(&lane);
    }
  }
  return cached;
}

void TileFetcher::Send(const Needs& needs, size_t max_flights, const v1::Filter& filter,
                       uint64_t version) {
  for (const auto& [tile, lanes] : needs) {
    if (flights_.size() >= max_flights) return;
    Flight* flight = &flights_.emplace_back(Flight{.tile = tile});
    for (const WantedLane* lane : lanes) flight->lanes.insert(IdOf(*lane));
    flight->call = calls_.Start(
        [this, flight, version, request = TileRequest(tile, lanes, filter)](CallScope& scope) {
          const auto response = scope.Call(&TraceStub::GetViewport, request);
          const auto reply = std::make_shared<absl::StatusOr<ViewportReply>>(
              response.ok() ? DecodeViewport(*response) : response.status());
          PostToUi(scope, [this, flight, version, reply] {
            status_ = reply->status();
            if (status_.ok()) Store(*flight, std::move(**reply), version);
            if (!status_.ok()) retry_at_ = calls_.clock().now() + absl::Seconds(1);
          });
        });
  }
}

void TileFetcher::Store(const Flight& flight, ViewportReply reply, uint64_t version) {
  // A reply leaves out the lanes that are empty, and that is worth remembering too.
  for (const LaneId lane : flight.lanes) cache_.Put(lane, flight.tile, {}, 0, version);
  for (LaneStrip& lane : reply.lanes) {
    cache_.Put(lane.lane, flight.tile, std::move(lane.strip), reply.name_bytes / reply.lanes.size(),
               version);
  }
}

}  // namespace tracectl::gui
