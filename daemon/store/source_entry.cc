#include "daemon/store/source_entry.h"

#include <algorithm>
#include <utility>

namespace tracectl {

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

bool SourceEntry::Expire(SegmentAge cutoff) {
  if (!durable_.checkpoint || durable_.history.hidden) return false;
  const auto expired = [&](const StoredSegment& stored) {
    return SegmentAge::Of(stored) <= cutoff;
  };
  const bool dropped = std::erase_if(durable_.segments, expired) > 0;
  if (dropped) {
    durable_.history.trimmed = true;
    view_ = nullptr;
  }
  const bool spent = durable_.segments.empty() && fresh_.empty() &&
                     info().state != SourceState::kLive &&
                     (dropped || durable_.checkpoint->stored_ns < cutoff.stored_ns);
  if (spent) Hide();
  return dropped || spent;
}

void SourceEntry::Hide() {
  durable_.segments.clear();
  durable_.history = {.hidden = true, .trimmed = true};
  fresh_.clear();
  view_ = nullptr;
  // A log may grow again, and use its tracks again.
  if (info().format != SourceFormat::kTrace || !durable_.checkpoint) return;
  Checkpoint lighter = *durable_.checkpoint;
  lighter.layout = head_.layout = std::make_shared<Layout>();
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
  auto source = std::make_shared<Source>(head_);
  Extent kept = head_.open ? head_.open->extent() : Extent{};
  for (const StoredSegments* segments : {&durable_.segments, &fresh_}) {
    for (const StoredSegment& stored : *segments) {
      source->segments.push_back(stored.segment);
      if (durable_.history.trimmed) kept.Include(stored.segment->extent());
    }
  }
  SourceInfo& info = source->info;
  if (durable_.history.trimmed)
    info.extent.first_ns = std::max(info.extent.first_ns, kept.first_ns);
  if (durable_.history.damaged) {
    info.state = SourceState::kPartial;
    info.message =
        "some stored events were damaged on disk; they come back if the file can be read again, "
        "and otherwise `tracectl forget` drops what is left";
  }
  view_ = std::move(source);
  return view_;
}

}  // namespace tracectl
