// Damages a segment and then mends its checksums, so that the reader meets bytes that look sound
// and are nonsense. No read may be unsafe. Every four bytes of the input are one edit.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "daemon/index/checked_bytes.h"
#include "daemon/store/segment/detail_reader.h"
#include "daemon/store/segment/segment.h"
#include "daemon/store/segment/segment_builder.h"

namespace tracectl {
namespace {

std::string SoundSegment() {
  SegmentBuilder builder;
  for (uint32_t i = 0; i < 700; ++i) {
    const uint32_t track = i < 600 ? 0 : i % 3;
    builder.Add({.kind = static_cast<EventKind>(track),
                 .track = track,
                 .ordinal = i,
                 .start_ns = int64_t{i} * i,
                 .dur_ns = i == 699 ? kOpenDuration : i % 7,
                 .value = i * 0.5,
                 .name = absl::StrCat("name", i % 5),
                 .args = i % 50 == 0 ? R"({"a":1})" : ""},
                /*lane=*/0);
  }
  for (uint32_t i = 0; i < 10; ++i) builder.AddFlow({0, i * i, i}, {0, 400, 20}, {"flow", "cat"});
  return std::string(builder.Build()->bytes());
}

std::string Damage(std::string bytes, std::span<const uint8_t> edits) {
  SegmentFooter footer;
  std::memcpy(&footer, &bytes[bytes.size() - sizeof footer], sizeof footer);
  for (; edits.size() >= 4; edits = edits.subspan(4)) {
    // From the end, where the directory is.
    const size_t offset = bytes.size() - 1 - (edits[0] | edits[1] << 8) % bytes.size();
    bytes.replace(offset, std::min<size_t>(1 + edits[2] % 8, bytes.size() - offset),
                  std::min<size_t>(1 + edits[2] % 8, bytes.size() - offset), edits[3]);
  }
  PageChecksummer checksummer;
  checksummer.Add(absl::string_view(bytes).substr(0, footer.checked_bytes));
  const absl::string_view checksums = BytesOf<uint32_t>(checksummer.checksums());
  bytes.replace(footer.checked_bytes, checksums.size(), checksums.data(), checksums.size());
  return bytes;
}

void ReadStrip(const Segment& segment, const StripEntry& entry) {
  const Strip strip = segment.strip(entry);
  DetailReader details;
  for (const TimeRange range : {TimeRange{}, TimeRange{100'000, 110'000}}) {
    StripCursor cursor(strip, range);
    for (std::span<Row> rows = cursor.Next(); !rows.empty(); rows = cursor.Next()) {
      segment.label(rows[0].label);
      segment.Find({entry.track, rows[0].start_ns, rows[0].ordinal});
      details.Read(segment, rows[0].ordinal);
    }
  }
  strip.label_counts();
  strip.At(strip.LowerBound(5000));
  strip.FurthestReaching(entry.rows);
  for (const uint32_t shift : {0, 12, 16, 40}) {
    std::vector<Bucket> buckets;
    strip.Summarize(0, entry.rows, shift, &buckets);
  }
}

void ReadSegment(const std::shared_ptr<const Segment>& segment) {
  for (const StripEntry& entry : segment->strips()) ReadStrip(*segment, entry);
  for (const FlowEnd end : {FlowEnd::kFrom, FlowEnd::kTo}) {
    segment->ForEachFlow(end, {}, [](const Flow&) { return true; });
  }
  ForEachEvent(*segment, [](const Event&, uint32_t) {});
  const auto discard = [](absl::string_view) { return absl::OkStatus(); };
  MergeSegments(std::span(&segment, 1), discard, Cancellation()).IgnoreError();
}

}  // namespace
}  // namespace tracectl

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const std::string sound = tracectl::SoundSegment();
  const auto segment = tracectl::Segment::Open(tracectl::Damage(sound, {data, size}));
  if (segment.ok()) tracectl::ReadSegment(*segment);
  return 0;
}
