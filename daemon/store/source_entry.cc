#include "daemon/store/source_entry.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"

namespace tracectl {
namespace {

constexpr int64_t kListExpiredForNs = 7 * kDayNs;
constexpr DiagnosticKind kDroppedByRetention = {
    "dropped_by_retention", Severity::kSkipped,
    "retention dropped the oldest events; raise --retention-size or --retention-time to keep more"};

// What is left to show of a source that has lost all of its events.
Source ExpiredSource(const Source& source, const SourceHistory& history) {
  const SourceInfo& info = source.info;
  return {.info = {.id = info.id,
                   .generation = info.generation,
                   .run = info.run,
                   .path = info.path,
                   .format = info.format,
                   .state = SourceState::kSkipped,
                   .message = absl::StrCat(
                       "retention dropped all of its ", history.expired_events,
                       " events; give the file to a command to read it, or raise --retention-size "
                       "or --retention-time to keep more")},
          .changed_at = source.changed_at};
}

}  // namespace

SourceEntry::SourceEntry(DurableSource durable) : durable_(std::move(durable)) {
  head_.info = durable_.checkpoint->info;
  head_.layout = durable_.checkpoint->layout;
  head_.open = durable_.checkpoint->open;
}

bool SourceEntry::Apply(SourceUpdate update, StoredSegments added, int64_t now_ns) {
  if (update.layout && *update.layout == *head_.layout) update.layout = nullptr;
  const bool gains_events = !added.empty() || (update.open && update.open != head_.open);
  const bool changes = gains_events || update.replace || update.layout || update.info != info() ||
                       update.open != head_.open || update.provisional != head_.provisional;
  if (update.replace) {
    durable_ = {};
    fresh_.clear();
  }
  if (gains_events) durable_.history.hidden = false;
  head_.info = std::move(update.info);
  if (update.layout) head_.layout = std::move(update.layout);
  head_.open = std::move(update.open);
  head_.provisional = std::move(update.provisional);
  fresh_.insert(fresh_.end(), added.begin(), added.end());

  if (update.resume_state) {
    durable_.checkpoint = std::make_shared<Checkpoint>(
        Checkpoint{head_.info, head_.layout, head_.open, *std::move(update.resume_state), now_ns});
    durable_.segments.insert(durable_.segments.end(), fresh_.begin(), fresh_.end());
    fresh_.clear();
  }
  if (changes) view_ = nullptr;
  return changes;
}

bool SourceEntry::Replace(std::span<const StoredSegment> inputs, const StoredSegment& merged) {
  for (StoredSegments* segments : {&fresh_, &durable_.segments}) {
    const auto found =
        std::ranges::search(*segments, inputs, {}, &StoredSegment::id, &StoredSegment::id);
    if (found.empty()) continue;
    found.front() = merged;
    segments->erase(found.begin() + 1, found.end());
    view_ = nullptr;
    return true;
  }
  return false;
}

bool SourceEntry::Expire(const absl::flat_hash_set<uint64_t>& expired, int64_t stored_since_ns,
                         int64_t now_ns) {
  SourceHistory& history = durable_.history;
  if (!durable_.checkpoint || !history.listed()) return false;
  if (history.hidden) {
    if (now_ns - history.expired_ns > kListExpiredForNs) Forget();
    return !history.listed();
  }
  const size_t dropped = std::erase_if(durable_.segments, [&](const StoredSegment& stored) {
    if (!expired.contains(stored.id)) return false;
    history.trimmed = true;
    history.expired_events += stored.segment->events();
    history.expired_ns = now_ns;
    history.crowded_out = stored.last_stored_ns >= std::max(stored_since_ns, now_ns - kDayNs);
    view_ = nullptr;
    return true;
  });
  const bool spent = durable_.segments.empty() && fresh_.empty() &&
                     info().state != SourceState::kLive &&
                     (dropped > 0 || durable_.checkpoint->stored_ns < stored_since_ns);
  if (spent) Hide();
  return dropped > 0 || history.hidden;
}

void SourceEntry::Forget() {
  durable_.history = {};
  head_.open = head_.provisional = nullptr;
  Hide();
}

void SourceEntry::Hide() {
  durable_.segments.clear();
  durable_.history.hidden = durable_.history.trimmed = true;
  durable_.history.damaged = false;
  fresh_.clear();
  view_ = nullptr;
  if (!durable_.checkpoint) return;
  Checkpoint lighter = *durable_.checkpoint;
  if (!head_.open) lighter.open = nullptr;
  // A log may grow again, and use its tracks again.
  if (info().format == SourceFormat::kTrace) {
    lighter.layout = head_.layout = std::make_shared<Layout>();
  }
  durable_.checkpoint = std::make_shared<Checkpoint>(std::move(lighter));
}

bool SourceEntry::DropDamaged() {
  const auto damaged = [](const StoredSegment& stored) { return stored.segment->damaged(); };
  if (std::erase_if(durable_.segments, damaged) + std::erase_if(fresh_, damaged) == 0) return false;
  durable_.history.damaged = true;
  view_ = nullptr;
  return true;
}

const std::shared_ptr<const Source>& SourceEntry::view() const {
  if (view_) return view_;
  const SourceHistory& history = durable_.history;
  if (history.hidden) return view_ = std::make_shared<Source>(ExpiredSource(head_, history));
  auto source = std::make_shared<Source>(head_);
  Extent kept = head_.open ? head_.open->extent() : Extent{};
  for (const StoredSegments* segments : {&durable_.segments, &fresh_}) {
    for (const StoredSegment& stored : *segments) {
      source->segments.push_back(stored.segment);
      if (history.trimmed) kept.Include(stored.segment->extent());
    }
  }
  SourceInfo& info = source->info;
  if (history.trimmed) info.extent.first_ns = std::max(info.extent.first_ns, kept.first_ns);
  if (history.expired_events > 0)
    info.diagnostics.Add(kDroppedByRetention, {}, history.expired_events);
  if (history.damaged) {
    info.state = SourceState::kPartial;
    info.message =
        "some stored events were damaged on disk; they come back if the file can be read again, "
        "and otherwise `tracectl forget` drops what is left";
  }
  view_ = std::move(source);
  return view_;
}

}  // namespace tracectl
