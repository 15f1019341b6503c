#include "clients/common/viewport_lane.h"

#include <utility>

#include "util/compact_integers.h"

namespace tracectl {

absl::Status LaneColumns::Decode(const v1::ViewportResponse& viewport,
                                 const v1::ViewportLane& lane) {
  const auto malformed = [] {
    return absl::InternalError("the daemon sent a malformed viewport; compare its version");
  };
  const v1::CompactColumns& compact = lane.compact();
  const size_t size = compact.items();
  const int values = lane.values_size();
  if (!lane.has_compact() || size > compact.counts().size() ||
      (values != 0 && std::cmp_not_equal(values, size)) || lane.minimums_size() != values ||
      lane.maximums_size() != values) {
    return malformed();
  }
  for (auto* column : {&starts_ns, &durs_ns, &counts, &labels}) column->assign(size, 0);
  if (!DecodeCompactIntegers(compact.start_deltas_ns(), starts_ns) ||
      !DecodeCompactIntegers(compact.counts(), counts) ||
      !DecodeCompactIntegers(compact.label_indexes(), labels) ||
      (!compact.durs_ns().empty() && !DecodeCompactIntegers(compact.durs_ns(), durs_ns))) {
    return malformed();
  }
  uint64_t wrapping_ns = viewport.begin_ns();
  for (int64_t& start_ns : starts_ns) start_ns = static_cast<int64_t>(wrapping_ns += start_ns);
  for (int64_t& label : labels) {
    if (label < 0 || label >= int64_t{viewport.labels_size()} - compact.first_label()) {
      return malformed();
    }
    label += compact.first_label();
  }
  return absl::OkStatus();
}

}  // namespace tracectl
