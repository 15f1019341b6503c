#include "daemon/query/events/event_batcher.h"

#include "absl/strings/str_join.h"
#include "daemon/query/describe.h"
#include "daemon/query/keys.h"
#include "util/status_macros.h"

namespace tracectl {

absl::Status EventBatcher::Add(const SelectedStrip& strip, const Row& row) {
  const auto [track, new_track] = tracks_.try_emplace(&strip.track(), tracks_.size());
  if (new_track) DescribeTrack(*strip.source, strip.entry->track, batch_.add_tracks());
  const auto [label, new_label] = labels_.try_emplace({strip.segment, row.label}, labels_.size());
  if (new_label) {
    const Label text = strip.segment->label(row.label);
    DescribeLabel(text, batch_.add_labels());
    text_bytes_ += text.name.size();
  }

  const bool is_counter = strip.entry->kind == EventKind::kCounter;
  FormatEventId(IdOf(strip.source->info, strip.entry->track, row), batch_.add_ids());
  batch_.add_track_indexes(track->second);
  batch_.add_label_indexes(label->second);
  batch_.add_starts_ns(row.start_ns);
  batch_.add_durs_ns(is_counter ? 0 : row.payload);
  batch_.add_values(is_counter ? row.value() : 0);
  if (with_args_) {
    std::string* args = batch_.add_args();
    args_.AppendJson({strip, row}, args);
    text_bytes_ += args->size();
  }
  if (with_lines_ && batch_.tracks(track->second).from_log()) {
    std::string lines = absl::StrJoin(args_.Lines({strip, row}, /*max_bytes=*/SIZE_MAX), "\n");
    text_bytes_ += lines.size();
    SetLinesOfLast(std::move(lines), &batch_);
  }
  return BatchIsFull(batch_.ids_size(), text_bytes_) ? SendInBackground() : absl::OkStatus();
}

absl::Status EventBatcher::Finish() {
  RETURN_IF_ERROR(AwaitSent());
  selection_.ReportGaps(batch_.mutable_gaps());
  return batch_.ids().empty() && batch_.gaps().empty() ? absl::OkStatus() : reply_(batch_);
}

absl::Status EventBatcher::SendInBackground() {
  RETURN_IF_ERROR(AwaitSent());
  batch_.Swap(&outgoing_);
  sent_ = std::async(std::launch::async, [this] {
    absl::Status sent = reply_(outgoing_);
    outgoing_.Clear();  // Keeps the memory of its strings for a later batch.
    return sent;
  });
  text_bytes_ = 0;
  tracks_.erase(tracks_.begin(), tracks_.end());
  labels_.erase(labels_.begin(), labels_.end());
  return absl::OkStatus();
}

absl::Status EventBatcher::AwaitSent() { return sent_.valid() ? sent_.get() : absl::OkStatus(); }

}  // namespace tracectl
