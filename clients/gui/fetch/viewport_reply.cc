#include "clients/gui/fetch/viewport_reply.h"

#include <algorithm>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "absl/hash/hash.h"
#include "absl/status/status.h"
#include "clients/gui/state/time_span.h"

namespace tracectl::gui {
namespace {

bool ColumnsAgree(const v1::ViewportLane& lane, int labels) {
  const int size = lane.start_deltas_ns_size();
  const int values = lane.values_size();
  return lane.counts_size() == size && lane.label_indexes_size() == size &&
         (lane.durs_ns_size() == size || lane.durs_ns().empty()) &&
         (values == size || values == 0) && lane.minimums_size() == values &&
         lane.maximums_size() == values &&
         std::ranges::all_of(lane.label_indexes(),
                             [&](uint32_t index) { return std::cmp_less(index, labels); });
}

void DecodeItems(const v1::ViewportLane& lane, int64_t begin_ns, Strip* strip) {
  strip->items.reserve(lane.counts_size());
  strip->samples.reserve(lane.values_size());
  auto wrapping_ns = static_cast<uint64_t>(begin_ns);
  for (int i = 0; i < lane.counts_size(); ++i) {
    wrapping_ns += static_cast<uint64_t>(lane.start_deltas_ns(i));
    const int64_t start_ns = ClampTime(static_cast<int64_t>(wrapping_ns));
    const int64_t dur_ns = lane.durs_ns().empty() ? 0 : lane.durs_ns(i);
    strip->items.push_back(
        {.start_ns = start_ns,
         .dur_ns = dur_ns < 0 ? kStillOpen : AddTime(start_ns, dur_ns) - start_ns,
         .name = lane.label_indexes(i),
         .count = lane.counts(i)});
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
    reply.name_bytes += sizeof(name) + name.full.capacity() + name.brief.capacity() +
                        name.essence.capacity() + name.search_text.capacity();
  }
  for (const v1::ViewportLane& lane : response.lanes()) {
    if (!ColumnsAgree(lane, response.labels_size())) {
      return absl::InternalError("the daemon sent a malformed viewport; compare its version");
    }
    Strip strip{.bucket_ns = std::max<int64_t>(response.bucket_ns(), 1), .names = names};
    DecodeItems(lane, response.begin_ns(), &strip);
    reply.lanes.push_back({{absl::HashOf(lane.track_key()), lane.lane()}, std::move(strip)});
  }
  return reply;
}

}  // namespace tracectl::gui
