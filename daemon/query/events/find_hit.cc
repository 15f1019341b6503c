#include "daemon/query/events/find_hit.h"

#include <algorithm>
#include <array>
#include <optional>
#include <utility>
#include <vector>

#include "daemon/query/events/found_event.h"
#include "daemon/query/events/scan.h"
#include "daemon/query/filter/selection.h"
#include "daemon/query/keys.h"
#include "util/parallel.h"
#include "util/status_macros.h"

namespace tracectl {
namespace {

constexpr uint32_t kMaxFurtherHits = 1000;

// A hit's place in the order that a request asks for.
struct HitOrder {
  int64_t dur_ns = 0;  // 0 unless they go by duration.
  QueryOrder query;

  auto operator<=>(const HitOrder&) const = default;
};

// `dur_ns` is unset for an open slice.
absl::StatusOr<HitOrder> OrderOfHit(const v1::FindHitRequest& request, absl::string_view id,
                                    std::optional<int64_t> dur_ns) {
  ASSIGN_OR_RETURN(const EventId parsed, ParseEventId(id));
  return HitOrder{request.by_duration() ? dur_ns.value_or(kMaxTime) : 0, OrderOf(parsed)};
}

absl::StatusOr<std::optional<HitOrder>> StartOfWalk(const v1::FindHitRequest& request) {
  if (request.has_from_id()) {
    return OrderOfHit(
        request, request.from_id(),
        request.has_from_dur_ns() ? std::optional(request.from_dur_ns()) : std::nullopt);
  }
  if (!request.has_from_ns()) return std::nullopt;
  if (request.by_duration()) {
    return absl::InvalidArgumentError("from_ns cannot be combined with by_duration; use from_id");
  }
  // No source has the id 0, so this lies just before every event that starts then.
  return HitOrder{.query = {.start_ns = request.from_ns()}};
}

// Whether one value comes before another in the direction of a walk.
struct Sooner {
  bool operator()(const auto& a, const auto& b) const { return backward ? b < a : a < b; }

  bool backward;
};

v1::Event* AddHit(v1::FindHitResponse* response) {
  return response->has_hit() ? response->add_further() : response->mutable_hit();
}

// Keeps the hits that come first when walking in one direction from a place.
class NearestHits {
 public:
  NearestHits(const v1::FindHitRequest& request, std::optional<HitOrder> from)
      : sooner_{request.backward()}, wanted_(request.further() + 1), from_(from) {}

  // Returns false if `order` lies beyond all the hits that are wanted.
  bool Add(const HitOrder& order, const SelectedStrip& strip, const Row& row) {
    if (from_ && !sooner_(*from_, order)) return true;
    if (heap_.size() == wanted_) {
      if (!sooner_(order, heap_.front().order)) return false;
      std::ranges::pop_heap(heap_, sooner_, &Hit::order);
      heap_.pop_back();
    }
    heap_.push_back({order, {strip, row}});
    std::ranges::push_heap(heap_, sooner_, &Hit::order);
    return true;
  }

  void Add(const NearestHits& other) {
    for (const Hit& hit : other.heap_) Add(hit.order, hit.event.strip, hit.event.row);
  }

  // Where hits go by time: whether none that starts at `start_ns` is wanted.
  bool OutOfReach(int64_t start_ns) const {
    return heap_.size() == wanted_ && sooner_(heap_.front().order.query.start_ns, start_ns);
  }

  v1::FindHitResponse Finish() && {
    std::ranges::sort_heap(heap_, sooner_, &Hit::order);
    v1::FindHitResponse response;
    for (const Hit& hit : heap_) DescribeEvent(hit.event.strip, hit.event.row, AddHit(&response));
    return response;
  }

  bool backward() const { return sooner_.backward; }
  const std::optional<HitOrder>& from() const { return from_; }

 private:
  struct Hit {
    HitOrder order;
    FoundEvent event;
  };

  Sooner sooner_;
  size_t wanted_;
  std::optional<HitOrder> from_;
  std::vector<Hit> heap_;  // The furthest is on top.
};

QueryOrder QueryOrderOf(const SelectedStrip& strip, const Row& row) {
  return {row.start_ns, strip.source->info.id, row.ordinal, strip.entry->track};
}

void WalkStrip(const Selection& selection, const SelectedStrip& selected, NearestHits* hits) {
  const Strip strip = selected.strip();
  const bool backward = hits->backward();
  uint32_t begin = 0;
  uint32_t end = strip.LowerBound(selection.range().end_ns);
  if (const auto& from = hits->from(); from && backward) {
    end = std::min(end, strip.LowerBound(SaturatingAdd(from->query.start_ns, 1)));
  } else if (from) {
    begin = strip.LowerBound(from->query.start_ns);
  }

  std::array<Row, kBlockRows> buffer;
  while (begin < end) {
    const uint32_t first = backward ? std::max(begin, (end - 1) / kBlockRows * kBlockRows) : begin;
    const std::span rows = std::span(buffer).first(strip.Decode(first, end, buffer.data()));
    if (backward) std::ranges::reverse(rows);
    for (const Row& row : rows) {
      if (hits->OutOfReach(row.start_ns)) return;
      // Most rows fail on their label, which is much the quicker test.
      if (!selected.text->Passes(row) || !selection.Matches(selected, row)) continue;
      if (!hits->Add({.query = QueryOrderOf(selected, row)}, selected, row)) return;
    }
    if (backward) {
      end = first;
    } else {
      begin = (first / kBlockRows + 1) * kBlockRows;
    }
  }
}

void FindByTime(const Selection& selection, const Cancellation& cancellation, NearestHits* hits) {
  std::vector<SelectedStrip> strips = selection.Strips();
  const auto nearest_start = [&](const SelectedStrip& strip) {
    return hits->backward() ? strip.entry->last_start_ns : strip.entry->first_start_ns;
  };
  std::ranges::sort(strips, Sooner{hits->backward()}, nearest_start);
  for (const SelectedStrip& strip : strips) {
    if (cancellation.requested() || hits->OutOfReach(nearest_start(strip))) break;
    WalkStrip(selection, strip, hits);
  }
}

void FindByDuration(const Selection& selection, const Cancellation& cancellation,
                    NearestHits* hits) {
  const std::vector<SelectedStrip> strips = selection.Strips();
  std::vector<NearestHits> of_workers(WorkerCount(), *hits);
  ParallelFor(strips.size(), [&](size_t i, int worker) {
    if (cancellation.requested()) return;
    // In the direction of the walk, so that hits of equal length do not each displace another.
    const SelectedStrip& strip = strips[hits->backward() ? strips.size() - 1 - i : i];
    const bool has_length = strip.entry->kind == EventKind::kSlice;
    ScanStrip(selection, strip, selection.range(), [&](std::span<const Row> rows) {
      for (const Row& row : rows) {
        const int64_t dur_ns = row.payload == kOpenDuration ? kMaxTime : row.payload;
        of_workers[worker].Add({has_length ? dur_ns : 0, QueryOrderOf(strip, row)}, strip, row);
      }
    });
  });
  for (const NearestHits& part : of_workers) hits->Add(part);
}

}  // namespace

absl::StatusOr<v1::FindHitResponse> FindHit(std::shared_ptr<const Snapshot> snapshot,
                                            const v1::FindHitRequest& request,
                                            const Cancellation& cancellation) {
  if (request.further() > kMaxFurtherHits) {
    return absl::InvalidArgumentError("further may be at most 1000; go on with from_id");
  }
  ASSIGN_OR_RETURN(const std::optional<HitOrder> from, StartOfWalk(request));
  ASSIGN_OR_RETURN(const auto selection,
                   Selection::Make(std::move(snapshot), request.filter(), &request.search()));
  NearestHits hits(request, from);
  (request.by_duration() ? FindByDuration : FindByTime)(*selection, cancellation, &hits);
  RETURN_IF_ERROR(cancellation.Check());
  v1::FindHitResponse response = std::move(hits).Finish();
  selection->ReportGaps(response.mutable_gaps());
  return response;
}

void MergeHits(const v1::FindHitRequest& request, const v1::FindHitResponse& part,
               v1::FindHitResponse* merged) {
  std::vector<std::pair<HitOrder, const v1::Event*>> hits;
  const auto add = [&](const v1::Event& hit) {
    const auto dur_ns = hit.has_dur_ns() ? std::optional(hit.dur_ns()) : std::nullopt;
    hits.emplace_back(OrderOfHit(request, hit.id(), dur_ns).value_or(HitOrder()), &hit);
  };
  v1::FindHitResponse both;
  for (const v1::FindHitResponse* side : {&std::as_const(*merged), &part}) {
    both.mutable_gaps()->MergeFrom(side->gaps());
    if (side->has_hit()) add(side->hit());
    std::ranges::for_each(side->further(), add);
  }
  std::ranges::sort(hits, Sooner{request.backward()}, [](const auto& hit) { return hit.first; });
  hits.resize(std::min(hits.size(), size_t{request.further()} + 1));
  for (const auto& [order, hit] : hits) *AddHit(&both) = *hit;
  *merged = std::move(both);
}

}  // namespace tracectl
