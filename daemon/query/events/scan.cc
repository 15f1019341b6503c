#include "daemon/query/events/scan.h"

#include <algorithm>
#include <atomic>
#include <optional>

#include "daemon/query/filter/even_buckets.h"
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

absl::StatusOr<v1::CountResponse> CountEvents(const Selection& selection, uint32_t buckets,
                                              const Cancellation& cancellation) {
  std::optional<EvenBuckets> grid;
  if (buckets > 0) {
    ASSIGN_OR_RETURN(grid, EvenBuckets::Cut(selection.range(), buckets));
  }
  const auto bucket_of = [&](int64_t time_ns) { return grid ? grid->IndexOf(time_ns) : 0; };
  std::vector<std::atomic<uint64_t>> counts(std::max(buckets, 1U));
  std::vector<SelectedStrip> unread;
  for (const SelectedStrip& strip : selection.Strips()) {
    const size_t bucket = bucket_of(strip.entry->first_start_ns);
    const std::optional<uint64_t> count = bucket == bucket_of(strip.entry->last_start_ns)
                                              ? CountWithoutRows(selection, strip)
                                              : std::nullopt;
    counts[bucket] += count.value_or(0);
    if (!count) unread.push_back(strip);
  }
  ParallelFor(unread.size(), [&](size_t i, int /*worker*/) {
    if (cancellation.requested()) return;
    ScanStrip(selection, unread[i], selection.range(), [&](std::span<const Row> rows) {
      while (!rows.empty()) {
        const size_t bucket = bucket_of(rows.front().start_ns);
        const auto end = std::ranges::partition_point(
            rows, [&](const Row& row) { return bucket_of(row.start_ns) == bucket; });
        counts[bucket] += end - rows.begin();
        rows = {end, rows.end()};
      }
    });
  });
  RETURN_IF_ERROR(cancellation.Check());
  v1::CountResponse response;
  for (const uint64_t count : counts) {
    response.set_count(response.count() + count);
    if (grid) response.add_bucket_counts(count);
  }
  return response;
}

}  // namespace tracectl
