#include "daemon/query/filter/selection.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "daemon/query/describe.h"
#include "daemon/query/filter/wildcards.h"
#include "daemon/query/keys.h"
#include "util/status_macros.h"

namespace tracectl {
namespace {

absl::flat_hash_set<uint64_t> SourceIds(
    const google::protobuf::RepeatedPtrField<std::string>& keys) {
  absl::flat_hash_set<uint64_t> ids;
  for (const std::string& key : keys) ids.insert(SourceOfKey(key).value_or(0));
  return ids;
}

void SortByLane(std::span<SelectedStrip> strips) {
  std::ranges::stable_sort(strips, {}, [](const SelectedStrip& strip) {
    return std::tuple(strip.entry->track, strip.entry->lane, strip.entry->first_start_ns);
  });
}

}  // namespace

absl::StatusOr<std::unique_ptr<Selection>> Selection::Make(std::shared_ptr<const Snapshot> snapshot,
                                                           v1::Filter filter,
                                                           const v1::Search* search) {
  std::unique_ptr<TextSearch> compiled;
  if (search != nullptr) {
    ASSIGN_OR_RETURN(compiled, TextSearch::Compile(*search));
  }
  auto selection =
      std::make_unique<Selection>(std::move(snapshot), std::move(filter), std::move(compiled));
  if (selection->range_.begin_ns > selection->range_.end_ns) {
    return absl::InvalidArgumentError("the range ends before it begins; swap its ends");
  }
  return selection;
}

Selection::Selection(std::shared_ptr<const Snapshot> snapshot, v1::Filter filter,
                     std::unique_ptr<TextSearch> search)
    : snapshot_(std::move(snapshot)), filter_(std::move(filter)), search_(std::move(search)) {
  const auto included = SourceIds(filter_.sources());
  const auto excluded = SourceIds(filter_.excluded_sources());
  for (const auto& source : snapshot_->sources) {
    const SourceInfo& info = source->info;
    if (!PassesWildcards(filter_.runs(), info.run)) continue;
    extent_.Include(info.extent, info.clock == Clock::kRelative);
    if ((included.empty() || included.contains(info.id)) && !excluded.contains(info.id)) {
      sources_.push_back(source.get());
    }
  }
  range_ = extent_.Resolve(filter_.range());
}

const Source* Selection::FindSource(uint64_t id) const {
  const auto found =
      std::ranges::lower_bound(sources_, id, {}, [](const Source* s) { return s->info.id; });
  return found != sources_.end() && (*found)->info.id == id ? *found : nullptr;
}

bool Selection::Selects(const Process& process) const {
  const auto& ranks = filter_.ranks();
  return PassesWildcards(filter_.hosts(), process.host) &&
         (ranks.empty() || std::find(ranks.begin(), ranks.end(), process.rank) != ranks.end());
}

bool Selection::Selects(const Source& source, uint32_t track) const {
  if (track >= source.layout->tracks.size()) return false;
  const Track& info = source.layout->tracks[track];
  const auto& kinds = filter_.kinds();
  const auto& tracks = filter_.tracks();
  if (!kinds.empty() && std::find(kinds.begin(), kinds.end(), ToProto(info.kind)) == kinds.end()) {
    return false;
  }
  if (filter_.device() != v1::DEVICE_UNSPECIFIED && filter_.device() != ToProto(info.device)) {
    return false;
  }
  if (filter_.has_min_dur_ns() && info.kind != EventKind::kSlice) return false;
  return Selects(source.layout->processes[info.process]) &&
         (tracks.empty() || PassesWildcards(tracks, DisplayName(info)) ||
          std::find(tracks.begin(), tracks.end(), TrackKey(source.info.id, track)) != tracks.end());
}

bool Selection::FiltersText() const {
  return search_ != nullptr || !filter_.names().empty() || !filter_.categories().empty();
}

std::vector<SelectedStrip> Selection::Strips() const {
  std::vector<SelectedStrip> strips;
  for (const Source* source : sources_) {
    const size_t first = strips.size();
    const std::vector<const Segment*> segments = source->VisibleSegments();
    for (const Segment* segment : segments) {
      for (std::span rest = segment->strips(); !rest.empty();) {
        const uint32_t track = rest.front().track;
        const auto end = std::ranges::find_if(rest, [&](auto& e) { return e.track != track; });
        if (Selects(*source, track))
          AddStrips(*source, *segment, {rest.begin(), end}, range_, &strips);
        rest = {end, rest.end()};
      }
    }
    if (segments.size() > 1) SortByLane(std::span(strips).subspan(first));
  }
  return strips;
}

std::vector<SelectedStrip> Selection::Strips(const Source& source, uint32_t track,
                                             TimeRange range) const {
  std::vector<SelectedStrip> strips;
  if (track >= source.layout->tracks.size()) return strips;
  const std::vector<const Segment*> segments = source.VisibleSegments();
  for (const Segment* segment : segments) {
    AddStrips(source, *segment, segment->strips(track), range, &strips);
  }
  if (segments.size() > 1) SortByLane(strips);
  return strips;
}

void Selection::AddStrips(const Source& source, const Segment& segment,
                          std::span<const StripEntry> entries, TimeRange range,
                          std::vector<SelectedStrip>* out) const {
  if (entries.empty()) return;
  const TextFilter* text = nullptr;
  if (FiltersText()) {
    std::unique_ptr<TextFilter>& known = text_filters_[&segment];
    if (known == nullptr) known = std::make_unique<TextFilter>(segment, filter_, search_.get());
    text = known.get();
  }
  const auto may_pass = [text](const LabelCount& count) {
    return text->Judge(count.label) != TextFilter::Verdict::kNo;
  };
  for (const StripEntry& entry : entries) {
    if (!entry.MayOverlap(range)) continue;
    if (text != nullptr && std::ranges::none_of(segment.strip(entry).label_counts(), may_pass)) {
      continue;
    }
    out->push_back({&source, &segment, &entry, text});
  }
}

inline bool Selection::PassesDuration(const SelectedStrip& strip, const Row& row) const {
  if (strip.entry->kind != EventKind::kSlice) return true;
  if (row.payload != kOpenDuration) return row.payload >= filter_.min_dur_ns();
  // One that starts at the very end of its source still covers that nanosecond.
  if (std::max(OpenSlicesEnd(*strip.source), SaturatingAdd(row.start_ns, 1)) <= range_.begin_ns) {
    return false;
  }
  return filter_.min_dur_ns() <= 0 ||
         SaturatingAdd(row.start_ns, filter_.min_dur_ns()) <= strip.source->info.extent.last_ns;
}

std::span<Row> Selection::Keep(const SelectedStrip& strip, std::span<Row> rows) const {
  const auto drop_unless = [&rows](const auto& passes) {
    rows = rows.first(rows.size() - std::ranges::remove_if(rows, std::not_fn(passes)).size());
  };
  if (filter_.has_min_dur_ns() || strip.entry->has_open) {
    drop_unless([&](const Row& row) { return PassesDuration(strip, row); });
  }
  if (strip.text != nullptr) drop_unless([&](const Row& row) { return strip.text->Passes(row); });
  return rows;
}

bool Selection::Matches(const SelectedStrip& strip, const Row& row) const {
  return row.start_ns < range_.end_ns &&
         Reach(strip.entry->kind, row.start_ns, row.payload) > range_.begin_ns &&
         PassesDuration(strip, row) && (strip.text == nullptr || strip.text->Passes(row));
}

void Selection::ReportGaps(google::protobuf::RepeatedPtrField<v1::Gap>* gaps) const {
  if (search_ != nullptr && search_->gave_up()) {
    gaps->Add()->set_message(
        "the regular expression backtracks too much on some events, which are left out; avoid "
        "nested or adjacent repeats such as (a+)+");
  }
  for (const Source* source : sources_) {
    if (std::ranges::none_of(source->segments, &Segment::damaged)) continue;
    gaps->Add()->set_message(absl::StrCat(
        source->info.path,
        ": some of its stored events fail their checksum and are left out; they are read again "
        "if the file still exists, so try again shortly"));
  }
}

int64_t OpenSlicesEnd(const Source& source) {
  return IsGrowing(source.info) ? kMaxTime : source.info.extent.last_ns;
}

}  // namespace tracectl
