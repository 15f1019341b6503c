#include "daemon/query/events/range_query.h"

#include <algorithm>
#include <iterator>
#include <limits>
#include <utility>

#include "daemon/query/events/change_tracker.h"
#include "daemon/query/events/event_batcher.h"
#include "daemon/query/events/scan.h"
#include "util/status_macros.h"

namespace tracectl {
namespace {

constexpr uint64_t kEventsPerMark = 4096;

// Whether any of the sorted `keys` may be in the strip.
bool MayHoldAny(const StripEntry& entry, std::span<const EventKey> keys) {
  const auto key = std::ranges::lower_bound(keys, EventKey{entry.track, entry.first_start_ns, 0});
  return key != keys.end() && key->track == entry.track && key->start_ns <= entry.last_start_ns;
}

}  // namespace

RangeQuery::RangeQuery(v1::QueryRequest request)
    : request_(std::move(request)),
      left_(request_.has_limit() ? request_.limit() : std::numeric_limits<uint64_t>::max()) {}

absl::Status RangeQuery::SendNew(std::shared_ptr<const Snapshot> snapshot,
                                 const Cancellation& cancellation,
                                 ReplyStream<v1::EventBatch> reply) {
  Marks before;
  if (request_.follow()) snapshot = TakeChanges(*snapshot, &before);
  RETURN_IF_ERROR(Send(std::move(snapshot), before, cancellation, reply));
  if (!request_.follow() || reached_limit() || unmarked_events_ < kEventsPerMark + marks_.size()) {
    return absl::OkStatus();
  }
  unmarked_events_ = 0;
  return reply(DescribeMarks());
}

v1::EventBatch RangeQuery::DescribeMarks() const {
  v1::EventBatch batch;
  for (const auto& [id, mark] : marks_) {
    v1::FollowMark& out = *batch.add_marks();
    out.set_source(id);
    out.set_generation(mark.generation);
    out.set_next_ordinal(mark.next_ordinal);
    for (const EventKey& key : mark.open) out.add_open(key.ordinal);
  }
  return batch;
}

RangeQuery::Mark RangeQuery::MarkOf(const std::shared_ptr<const Source>& source) {
  Mark mark{source, source->info.generation};
  for (const auto& segment : source->segments) {
    mark.next_ordinal = std::max(mark.next_ordinal, segment->next_ordinal());
  }
  if (source->open == nullptr) return mark;
  mark.next_ordinal = std::max(mark.next_ordinal, source->open->next_ordinal());
  for (const StripEntry& entry : source->open->strips()) {
    StripCursor cursor(source->open->strip(entry), {});
    for (std::span rows = cursor.Next(); !rows.empty(); rows = cursor.Next()) {
      for (const Row& row : rows) mark.open.push_back({entry.track, row.start_ns, row.ordinal});
    }
  }
  std::ranges::sort(mark.open);
  return mark;
}

// Returns the sources that changed, without their provisional events. `before` gets where each had
// been, with only those of its open slices that are open no more.
std::shared_ptr<const Snapshot> RangeQuery::TakeChanges(const Snapshot& snapshot, Marks* before) {
  auto changed = std::make_shared<Snapshot>();
  for (const std::shared_ptr<const Source>& source : snapshot.sources) {
    Mark& mark = marks_[source->info.id];
    if (IsSameSource(mark.source, source)) continue;
    const Mark old = std::exchange(mark, MarkOf(source));
    if (old.generation == mark.generation) {
      Mark& since = (*before)[source->info.id];
      since.next_ordinal = old.next_ordinal;
      std::ranges::set_difference(old.open, mark.open, std::back_inserter(since.open));
      mark.next_ordinal = std::max(mark.next_ordinal, old.next_ordinal);
    }
    changed->sources.push_back(source);
    if (source->provisional == nullptr) continue;
    auto settled = std::make_shared<Source>(*source);
    settled->provisional = nullptr;
    changed->sources.back() = std::move(settled);
  }
  if (snapshot.whole && marks_.size() > snapshot.sources.size()) {
    absl::erase_if(marks_, [](const auto& entry) { return entry.second.source.expired(); });
  }
  return changed;
}

absl::Status RangeQuery::Send(std::shared_ptr<const Snapshot> snapshot, const Marks& before,
                              const Cancellation& cancellation, ReplyStream<v1::EventBatch> reply) {
  ASSIGN_OR_RETURN(const auto selection,
                   Selection::Make(std::move(snapshot), request_.filter(),
                                   request_.has_search() ? &request_.search() : nullptr));
  *request_.mutable_filter()->mutable_range() = AbsoluteRange(selection->range());

  const auto mark_of = [&](const SelectedStrip& strip) {
    const auto found = before.find(strip.source->info.id);
    return found == before.end() ? nullptr : &found->second;
  };
  std::vector<SelectedStrip> strips = selection->Strips();
  std::erase_if(strips, [&](const SelectedStrip& strip) {
    const Mark* mark = mark_of(strip);
    return mark != nullptr && strip.entry->last_ordinal < mark->next_ordinal &&
           !MayHoldAny(*strip.entry, mark->open);
  });
  const auto is_new = [&](const SelectedStrip& strip, const Row& row) {
    const Mark* mark = mark_of(strip);
    if (mark == nullptr || row.ordinal >= mark->next_ordinal) return true;
    const EventKey key{strip.entry->track, row.start_ns, row.ordinal};
    return row.payload != kOpenDuration && std::ranges::binary_search(mark->open, key);
  };

  EventBatcher batcher(*selection, request_, reply);
  for (OrderedScan scan(*selection, strips, cancellation); left_ > 0 && scan.Next();) {
    if (!before.empty() && !is_new(scan.strip(), scan.row())) continue;
    RETURN_IF_ERROR(batcher.Add(scan.strip(), scan.row()));
    --left_;
    ++unmarked_events_;
  }
  RETURN_IF_ERROR(cancellation.Check());
  return batcher.Finish();
}

}  // namespace tracectl
