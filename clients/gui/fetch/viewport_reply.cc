#include "clients/gui/fetch/viewport_reply.h"

#include <algorithm>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "absl/hash/hash.h"
#include "absl/status/status.h"
#include "clients/gui/state/event_name.h"
#include "clients/gui/state/time_span.h"
#include "util/compact_integers.h"

namespace tracectl::gui {
namespace {

// A lane's integer columns. It keeps its memory from lane to lane.
struct LaneColumns {
  // Returns false if the columns do not fit together, or name a label past the last.
  bool Decode(const v1::ViewportLane& lane, int labels) {
    const v1::CompactColumns& compact = lane.compact();
    const size_t size = compact.items();
    const int values = lane.values_size();
    if (size > compact.counts().size()) return false;
    for (auto* column : {&start_deltas_ns, &counts, &names, &durs_ns}) column->assign(size, 0);
    const auto is_label = [&](int64_t name) {
      return name >= 0 && name < int64_t{labels} - compact.first_label();
    };
    return DecodeCompactIntegers(compact.start_deltas_ns(), start_deltas_ns) &&
           DecodeCompactIntegers(compact.counts(), counts) &&
           DecodeCompactIntegers(compact.label_indexes(), names) &&
           (compact.durs_ns().empty() || DecodeCompactIntegers(compact.durs_ns(), durs_ns)) &&
           lane.has_compact() && (std::cmp_equal(values, size) || values == 0) &&
           lane.minimums_size() == values && lane.maximums_size() == values &&
           std::ranges::all_of(names, is_label);
  }

  std::vector<int64_t> start_deltas_ns, counts, names, durs_ns;
};

void DecodeItems(const v1::ViewportLane& lane, const LaneColumns& columns, int64_t begin_ns,
                 Strip* strip) {
  strip->items.reserve(columns.counts.size());
  strip->samples.reserve(lane.values_size());
  auto wrapping_ns = static_cast<uint64_t>(begin_ns);
  for (size_t i = 0; i < columns.counts.size(); ++i) {
    wrapping_ns += static_cast<uint64_t>(columns.start_deltas_ns[i]);
    const int64_t start_ns = ClampTime(static_cast<int64_t>(wrapping_ns));
    const int64_t dur_ns = columns.durs_ns[i];
    strip->items.push_back(
        {.start_ns = start_ns,
         .dur_ns = dur_ns < 0 ? kStillOpen : AddTime(start_ns, dur_ns) - start_ns,
         .name = static_cast<uint32_t>(lane.compact().first_label() + columns.names[i]),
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
    reply.name_bytes += sizeof(name) + name.full.capacity() + name.brief.capacity() +
                        name.essence.capacity() + name.search_text.capacity();
  }
  LaneColumns columns;
  for (const v1::ViewportLane& lane : response.lanes()) {
    if (!columns.Decode(lane, response.labels_size())) {
      return absl::InternalError("the daemon sent a malformed viewport; compare its version");
    }
    Strip strip{.bucket_ns = std::max<int64_t>(response.bucket_ns(), 1), .names = names};
    DecodeItems(lane, columns, response.begin_ns(), &strip);
    reply.lanes.push_back({{absl::HashOf(lane.track_key()), lane.lane()}, std::move(strip)});
  }
  return reply;
}

}  // namespace tracectl::gui
