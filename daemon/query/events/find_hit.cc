#include "daemon/query/events/find_hit.h"

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "daemon/query/events/found_event.h"
#include "daemon/query/filter/selection.h"
#include "daemon/query/keys.h"
#include "util/status_macros.h"

namespace tracectl {
namespace {

// Looks for the hit that comes first when walking in one direction from a place.
class HitFinder {
 public:
  HitFinder(const Selection& selection, bool backward, std::optional<QueryOrder> from)
      : selection_(selection), backward_(backward), from_(from) {}

  v1::FindHitResponse Find(const Cancellation& cancellation) {
    std::vector<SelectedStrip> strips = selection_.Strips();
    const auto nearest_start = [&](const SelectedStrip& strip) {
      return backward_ ? strip.entry->last_start_ns : strip.entry->first_start_ns;
    };
    std::ranges::sort(strips, [&](int64_t a, int64_t b) { return Sooner(a, b); }, nearest_start);
    for (const SelectedStrip& strip : strips) {
      if (cancellation.requested() || OutOfReach(nearest_start(strip))) break;
      Search(strip);
    }
    v1::FindHitResponse response;
    if (best_) DescribeEvent(best_->strip, best_->row, response.mutable_hit());
    return response;
  }

 private:
  struct Hit {
    QueryOrder order;
    SelectedStrip strip;
    Row row;
  };

  template <typename T>
  bool Sooner(const T& a, const T& b) const {
    return backward_ ? b < a : a < b;
  }

  bool OutOfReach(int64_t start_ns) const { return best_ && Sooner(best_->row.start_ns, start_ns); }

  void Search(const SelectedStrip& selected) {
    const Strip strip = selected.strip();
    uint32_t begin = 0;
    uint32_t end = strip.LowerBound(selection_.range().end_ns);
    if (from_ && !backward_) begin = strip.LowerBound(from_->start_ns);
    if (from_ && backward_)
      end = std::min(end, strip.LowerBound(SaturatingAdd(from_->start_ns, 1)));

    std::array<Row, kBlockRows> buffer;
    while (begin < end) {
      const uint32_t first =
          backward_ ? std::max(begin, (end - 1) / kBlockRows * kBlockRows) : begin;
      const std::span rows = std::span(buffer).first(strip.Decode(first, end, buffer.data()));
      if (backward_) std::ranges::reverse(rows);
      for (const Row& row : rows) {
        if (OutOfReach(row.start_ns) || Consider(selected, row)) return;
      }
      if (backward_) {
        end = first;
      } else {
        begin = (first / kBlockRows + 1) * kBlockRows;
      }
    }
  }

  // Returns whether `row` is a hit, after which its strip has no better one.
  bool Consider(const SelectedStrip& strip, const Row& row) {
    // Most rows fail on their label, which is much the quicker test.
    if (!strip.text->Passes(row) || !selection_.Matches(strip, row)) return false;
    const QueryOrder order{row.start_ns, strip.source->info.id, row.ordinal, strip.entry->track};
    if (from_ && !Sooner(*from_, order)) return false;
    if (!best_ || Sooner(order, best_->order)) best_ = Hit{order, strip, row};
    return true;
  }

  const Selection& selection_;
  const bool backward_;
  const std::optional<QueryOrder> from_;
  std::optional<Hit> best_;
};

}  // namespace

absl::StatusOr<v1::FindHitResponse> FindHit(std::shared_ptr<const Snapshot> snapshot,
                                            const v1::FindHitRequest& request,
                                            const Cancellation& cancellation) {
  std::optional<QueryOrder> from;
  // No source has the id 0, so this lies just before every event that starts then.
  if (request.has_from_ns()) from = QueryOrder{.start_ns = request.from_ns()};
  if (request.has_from_id()) {
    ASSIGN_OR_RETURN(const EventId id, ParseEventId(request.from_id()));
    from = OrderOf(id);
  }
  ASSIGN_OR_RETURN(const auto selection,
                   Selection::Make(std::move(snapshot), request.filter(), &request.search()));
  v1::FindHitResponse response = HitFinder(*selection, request.backward(), from).Find(cancellation);
  RETURN_IF_ERROR(cancellation.Check());
  selection->ReportGaps(response.mutable_gaps());
  return response;
}

}  // namespace tracectl
