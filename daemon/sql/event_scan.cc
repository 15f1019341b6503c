#include "daemon/sql/event_scan.h"

#include <algorithm>
#include <utility>

#include "daemon/index/nesting.h"
#include "daemon/sql/conditions.h"
#include "daemon/sql/schema.h"

namespace tracectl {
namespace {

TimeRange Intersection(TimeRange a, TimeRange b) {
  return {std::max(a.begin_ns, b.begin_ns), std::min(a.end_ns, b.end_ns)};
}

bool ReadsByTime(const v1::TableScan& scan) {
  return Reads(scan, v1::TableScan::COLUMN_ARGS) || Reads(scan, v1::TableScan::COLUMN_PARENT) ||
         Reads(scan, v1::TableScan::COLUMN_SELF_NS) || Reads(scan, v1::TableScan::COLUMN_GPU_NS);
}

}  // namespace

EventTest::EventTest(StoreView* view, const v1::TableScan& scan)
    : selection_(view->selection()),
      candidates_(view->CandidatesOf(scan)),
      starts_(BoundsOf(scan, v1::TableScan::COLUMN_START_NS)),
      durations_(BoundsOf(scan, v1::TableScan::COLUMN_DUR_NS)) {
  // Children start inside their parent, in its process.
  const Process* process = nullptr;
  const auto* parents = ValuesOf(scan, v1::TableScan::COLUMN_PARENT);
  if (parents != nullptr && parents->size() == 1) {
    const std::optional<FoundEvent> parent = view->FindById(parents->begin()->text());
    if (!parent || parent->strip.entry->kind != EventKind::kSlice) return;
    process = &parent->strip.process();
    starts_ =
        Intersection(starts_, {parent->row.start_ns, SaturatingAdd(SliceEnd(parent->row), 1)});
  }
  const TimeRange ends = BoundsOf(scan, v1::TableScan::COLUMN_END_NS);
  range_ = Intersection(Intersection(starts_, {SaturatingAdd(ends.begin_ns, -1), ends.end_ns}),
                        selection_.range());
  for (const Candidate& candidate : candidates_->strips) {
    const SelectedStrip& strip = *candidate.strip;
    if (strip.entry->MayOverlap(range_) && strip.entry->last_start_ns >= starts_.begin_ns &&
        (process == nullptr || process == &strip.process())) {
      strips_.push_back(candidate);
    }
  }
}

std::span<Row> EventTest::Keep(const Candidate& strip, std::span<Row> rows) const {
  const auto drop = [&rows](const auto& fails) {
    rows = rows.first(rows.size() - std::ranges::remove_if(rows, fails).size());
  };
  if (!rows.empty() && rows.front().start_ns < starts_.begin_ns) {
    drop([&](const Row& row) { return row.start_ns < starts_.begin_ns; });
  }
  if (strip.labels != nullptr) {
    drop([passes = std::span(*strip.labels)](const Row& row) {
      return row.label >= passes.size() || passes[row.label] == 0;
    });
  }
  if (durations_ != TimeRange()) {
    if (strip.strip->entry->kind != EventKind::kSlice && !durations_.Contains(0)) return {};
    if (strip.strip->entry->kind == EventKind::kSlice) {
      drop([&](const Row& row) {
        return !durations_.Contains(std::min(row.payload, kMaxTime - 1));
      });
    }
  }
  return selection_.Keep(*strip.strip, rows);
}

EventBlocks::EventBlocks(StoreView* view, const v1::TableScan& scan, const EventTest& test,
                         std::vector<EventTest::Candidate> strips)
    : view_(view),
      test_(test),
      by_window_(ReadsByTime(scan)),
      strips_(std::move(strips)),
      later_tracks_(strips_) {}

std::span<const Row> EventBlocks::Next() {
  constexpr uint32_t kBlocksPerCheck = 256;
  while (cursor_ || OpenNextStrip()) {
    if (++blocks_ % kBlocksPerCheck == 0 && view_->cancellation().requested()) break;
    std::span<Row> rows = cursor_->Next();
    if (rows.empty()) cursor_.reset();
    while (!rows.empty() && rows.front().start_ns < window_.begin_ns) rows = rows.subspan(1);
    rows = test_.Keep(*strip_, rows);
    if (!rows.empty()) return rows;
  }
  return {};
}

bool EventBlocks::OpenNextStrip() {
  while (!unread_.empty() || EnterNextWindow()) {
    strip_ = &unread_.front();
    unread_ = unread_.subspan(1);
    const StripEntry& entry = *strip_->strip->entry;
    if (entry.last_start_ns < window_.begin_ns || entry.first_start_ns >= window_.end_ns) continue;
    cursor_.emplace(strip_->strip->strip(), Intersection(test_.range(), window_));
    return true;
  }
  return false;
}

bool EventBlocks::EnterNextWindow() {
  if (!later_windows_.empty() && later_windows_.front().begin_ns < test_.range().end_ns) {
    window_ = later_windows_.front();
    later_windows_ = later_windows_.subspan(1);
    unread_ = track_;
    return true;
  }
  if (later_tracks_.empty()) return false;
  const SelectedStrip& first = *later_tracks_.front().strip;
  const auto end = std::ranges::find_if(later_tracks_, [&](const EventTest::Candidate& other) {
    return &other.strip->track() != &first.track();
  });
  unread_ = track_ = {later_tracks_.begin(), end};
  later_tracks_ = {end, later_tracks_.end()};
  if (by_window_) {
    // The first window also takes the few rows that reach into the range from before it.
    const std::span windows = view_->measures().WindowsOf({first.source, first.entry->track});
    later_windows_ = {
        std::ranges::upper_bound(windows, test_.range().begin_ns, {}, &TimeRange::begin_ns),
        windows.end()};
    window_ = {.end_ns = later_windows_.empty() ? kMaxTime : later_windows_.front().begin_ns};
  }
  return true;
}

Datum EventCursor::Get(TableColumn column) {
  const EventKind kind = strip_->entry->kind;
  const int64_t dur_ns = kind == EventKind::kSlice ? row_->payload : 0;
  switch (column) {
    case v1::TableScan::COLUMN_START_NS:
      return Datum::Integer(row_->start_ns);
    case v1::TableScan::COLUMN_DUR_NS:
      return dur_ns == kOpenDuration ? Datum() : Datum::Integer(dur_ns);
    case v1::TableScan::COLUMN_END_NS:
      return dur_ns == kOpenDuration ? Datum()
                                     : Datum::Integer(SaturatingAdd(row_->start_ns, dur_ns));
    case v1::TableScan::COLUMN_VALUE:
      return kind == EventKind::kCounter ? Datum::Number(row_->value()) : Datum();
    default:
      if (IsOfTrack(column)) return view_->OfTrack({strip_->source, strip_->entry->track}, column);
      if (IsOfLabel(column)) return StoreView::OfLabel(strip_->segment->label(row_->label), column);
      return WorkOut(column);
  }
}

Datum EventCursor::WorkOut(TableColumn column) {
  const FoundEvent event{*strip_, *row_};
  switch (column) {
    case v1::TableScan::COLUMN_ID:
      return IdDatum(*strip_->source, {strip_->entry->track, row_->start_ns, row_->ordinal},
                     &buffer_);
    case v1::TableScan::COLUMN_ARGS:
      buffer_.clear();
      view_->AppendArgs(event, &buffer_);
      return Datum::Text(buffer_);
    case v1::TableScan::COLUMN_PARENT: {
      const std::optional<EventKey> parent = view_->measures().Parent(event);
      return parent ? IdDatum(*strip_->source, *parent, &buffer_) : Datum();
    }
    case v1::TableScan::COLUMN_LAUNCH: {
      if (strip_->track().device != Device::kGpu) return {};
      const std::optional<EventKey> launch = LaunchOf(event);
      return launch ? IdDatum(*strip_->source, *launch, &buffer_) : Datum();
    }
    case v1::TableScan::COLUMN_SELF_NS:
      return Datum::IntegerOrNull(view_->measures().SelfNs(event));
    case v1::TableScan::COLUMN_GPU_NS:
      return Datum::IntegerOrNull(view_->measures().GpuNs(event));
    case v1::TableScan::COLUMN_STEP:
      return Datum::IntegerOrNull(view_->StepNumberOf(event));
    default:
      return {};
  }
}

}  // namespace tracectl
