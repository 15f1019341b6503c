#include "daemon/query/events/scan.h"

#include <algorithm>
#include <atomic>
#include <optional>

#include "util/parallel.h"
#include "util/status_macros.h"

namespace tracectl {
namespace {

std::vector<RowMerger::Input> MergerInputs(std::span<const SelectedStrip> strips) {
  std::vector<RowMerger::Input> inputs;
  inputs.reserve(strips.size());
  for (const SelectedStrip& strip : strips) {
    // The rank leaves ties within a source to the ordinal.
    inputs.push_back({strip.strip(), strip.source->info.id});
  }
  return inputs;
}

std::optional<uint64_t> CountWithoutRows(const Selection& selection, const SelectedStrip& strip) {
  const StripEntry& entry = *strip.entry;
  if (selection.filter().has_min_dur_ns() || !selection.range().Contains(entry.first_start_ns) ||
      !selection.range().Contains(entry.last_start_ns)) {
    return std::nullopt;
  }
  if (strip.text == nullptr) return entry.rows;
  uint64_t count = 0;
  for (const LabelCount& label : strip.strip().label_counts()) {
    const TextFilter::Verdict verdict = strip.text->Judge(label.label);
    if (verdict == TextFilter::Verdict::kDependsOnArgs) return std::nullopt;
    if (verdict == TextFilter::Verdict::kYes) count += label.count;
  }
  return count;
}

}  // namespace

OrderedScan::OrderedScan(const Selection& selection, std::span<const SelectedStrip> strips,
                         const Cancellation& cancellation)
    : strips_(strips),
      merger_(
          MergerInputs(strips), selection.range(),
          [&selection, strips](size_t input, std::span<Row> rows) {
            return selection.Keep(strips[input], rows);
          },
          cancellation) {}

std::vector<std::span<const SelectedStrip>> SplitByTrack(std::span<const SelectedStrip> strips) {
  std::vector<std::span<const SelectedStrip>> tracks;
  while (!strips.empty()) {
    const auto end = std::ranges::find_if(strips, [&](const SelectedStrip& strip) {
      return strip.source != strips[0].source || strip.entry->track != strips[0].entry->track;
    });
    tracks.emplace_back(strips.begin(), end);
    strips = {end, strips.end()};
  }
  return tracks;
}

absl::StatusOr<uint64_t> CountEvents(const Selection& selection, const Cancellation& cancellation) {
  std::atomic<uint64_t> total = 0;
  std::vector<SelectedStrip> unread;
  for (const SelectedStrip& strip : selection.Strips()) {
    const std::optional<uint64_t> count = CountWithoutRows(selection, strip);
    total += count.value_or(0);
    if (!count) unread.push_back(strip);
  }
  ParallelFor(unread.size(), [&](size_t i, int /*worker*/) {
    if (cancellation.requested()) return;
    uint64_t count = 0;
    ScanStrip(selection, unread[i], selection.range(),
              [&](std::span<const Row> rows) { count += rows.size(); });
    total += count;
  });
  RETURN_IF_ERROR(cancellation.Check());
  return total.load();
}

}  // namespace tracectl
