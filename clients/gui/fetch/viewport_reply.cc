#include "clients/gui/fetch/viewport_reply.h"

#include <algorithm>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "absl/hash/hash.h"
#include "clients/common/viewport_lane.h"
#include "clients/gui/state/event_name.h"
#include "clients/gui/state/time_span.h"
#include "util/status_macros.h"

namespace tracectl::gui {
namespace {

void AddItems(const v1::ViewportLane& lane, const LaneColumns& columns, Strip* strip) {
  strip->items.reserve(columns.counts.size());
  strip->samples.reserve(lane.values_size());
  for (size_t i = 0; i < columns.counts.size(); ++i) {
    const int64_t start_ns = ClampTime(columns.starts_ns[i]);
    const int64_t dur_ns = columns.durs_ns[i];
    strip->items.push_back(
        {.start_ns = start_ns,
         .dur_ns = dur_ns < 0 ? kStillOpen : AddTime(start_ns, dur_ns) - start_ns,
         .name = static_cast<uint32_t>(columns.labels[i]),
         .count = static_cast<uint32_t>(columns.counts[i])});
  }
  for (int i = 0; i < lane.values_size(); ++i) {
    strip->samples.push_back({lane.values(i), lane.minimums(i), lane.maximums(i)});
  }
}

}  // namespace

absl::StatusOr<ViewportReply> DecodeViewport(const v1::ViewportResponse& response) {
  ViewportReply reply;
  auto names = std::make_shared<std::vector<EventName>>();
  names->reserve(response.labels_size());
  for (const v1::Label& label : response.labels()) {
    const EventName& name = names->emplace_back(EventName::Of(label.name(), label.category()));
    reply.name_bytes +=
        sizeof(name) + name.full.capacity() + name.brief.capacity() + name.essence.capacity();
  }
  LaneColumns columns;
  for (const v1::ViewportLane& lane : response.lanes()) {
    RETURN_IF_ERROR(columns.Decode(response, lane));
    Strip strip{.bucket_ns = std::max<int64_t>(response.bucket_ns(), 1), .names = names};
    AddItems(lane, columns, &strip);
    reply.lanes.push_back({{absl::HashOf(lane.track_key()), lane.lane()}, std::move(strip)});
  }
  return reply;
}

}  // namespace tracectl::gui
