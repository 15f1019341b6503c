#include "daemon/store/segment/segment_writer.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "daemon/model/track.h"
#include "util/sort.h"

namespace tracectl {
namespace {

constexpr size_t kWriteBytes = 256 << 10;

// Sorts `flows` by `end`, appends their table, and returns its offset.
uint64_t AppendFlowTable(FlowEnd end, std::span<Flow> flows, std::string* out) {
  const auto values_of = [end](const Flow& flow) -> FlowTable::Values {
    const auto& [near, far] =
        end == FlowEnd::kFrom ? std::tie(flow.from, flow.to) : std::tie(flow.to, flow.from);
    return {near.start_ns, near.track, static_cast<int64_t>(near.ordinal),
            far.start_ns,  far.track,  static_cast<int64_t>(far.ordinal),
            flow.label};
  };
  const EventKey Flow::* const near = end == FlowEnd::kFrom ? &Flow::from : &Flow::to;
  SortNearlySorted(std::span(flows), [near](const Flow& a, const Flow& b) {
    return (a.*near).start_ns != (b.*near).start_ns ? (a.*near).start_ns < (b.*near).start_ns
                                                    : a < b;
  });
  return FlowTable::Append(flows.size(), [&](uint32_t i) { return values_of(flows[i]); }, out);
}

}  // namespace

SegmentWriter::SegmentWriter(ByteSink sink) : sink_(std::move(sink)) {}

void SegmentWriter::AddRows(uint32_t track, uint32_t lane, EventKind kind,
                            std::span<const Row> rows) {
  thread_local std::string encoded;
  while (!rows.empty()) {
    const size_t count = std::min<size_t>(rows.size(), kStripRows);
    StripEntry entry = EncodeStrip(kind, rows.first(count), &encoded);
    rows = rows.subspan(count);
    entry.track = track;
    entry.lane = lane;
    const absl::MutexLock lock(&mu_);
    entry.offset = Append(encoded);
    strips_.push_back(entry);
  }
}

void SegmentWriter::RaiseLanes(uint32_t track, uint32_t count) {
  const absl::MutexLock lock(&mu_);
  raised_lanes_[track] = count;
}

void SegmentWriter::AddDetails(std::span<const DetailBlock> blocks, uint64_t ordinal_base) {
  const absl::MutexLock lock(&mu_);
  for (const DetailBlock& block : blocks) {
    details_.push_back({ordinal_base + block.first_ordinal, ordinal_base + block.last_ordinal,
                        Append(block.compressed), block.compressed.size()});
  }
}

void SegmentWriter::AddFlows(std::vector<Flow> flows) {
  if (flows.empty()) return;
  std::string encoded;
  const uint64_t by_from = AppendFlowTable(FlowEnd::kFrom, flows, &encoded);
  const uint64_t by_to = AppendFlowTable(FlowEnd::kTo, flows, &encoded);
  const absl::MutexLock lock(&mu_);
  const uint64_t offset = Append(encoded);
  flows_.push_back({flows.size(), {offset + by_from, offset + by_to}});
}

absl::Status SegmentWriter::status() const {
  const absl::MutexLock lock(&mu_);
  return status_;
}

absl::Status SegmentWriter::Finish(const LabelTable& labels) {
  const absl::MutexLock lock(&mu_);
  SegmentDirectory directory;

  std::string text;
  std::vector<uint64_t> bounds = {0};
  std::vector<Role> roles;
  for (uint32_t i = 0; i < labels.size(); ++i) {
    roles.push_back(labels[i].role);
    for (const absl::string_view part : {labels[i].name, labels[i].category}) {
      bounds.push_back(text.append(part.data(), part.size()).size());
    }
  }
  directory.label_text_offset = Append(text);
  directory.label_bounds = {Append(BytesOf<uint64_t>(bounds)), bounds.size()};
  Append(BytesOf<Role>(roles));

  std::ranges::sort(details_, {}, &DetailEntry::first_ordinal);
  directory.details = {Append(BytesOf<DetailEntry>(details_)), details_.size()};
  directory.flows = {Append(BytesOf<FlowEntry>(flows_)), flows_.size()};

  for (StripEntry& strip : strips_) {
    const auto raised = raised_lanes_.find(strip.track);
    if (raised == raised_lanes_.end()) continue;
    strip.lane = strip.lane >= kMaxLanes ? strip.lane - kMaxLanes
                                         : std::min(strip.lane + raised->second, kMaxLanes - 1);
  }
  SortNearlySorted(std::span(strips_), [](const StripEntry& a, const StripEntry& b) {
    return std::tie(a.track, a.lane, a.first_start_ns, a.offset) <
           std::tie(b.track, b.lane, b.first_start_ns, b.offset);
  });
  directory.strips = {Append(BytesOf<StripEntry>(strips_)), strips_.size()};
  for (const StripEntry& strip : strips_) {
    directory.events[static_cast<size_t>(strip.kind)] += strip.rows;
    directory.extent.Include({strip.first_start_ns, strip.last_end_ns});
    directory.next_ordinal = std::max(directory.next_ordinal, strip.last_ordinal + 1);
  }
  Append(BytesOf<SegmentDirectory>({&directory, 1}));

  const SegmentFooter footer{.checked_bytes = checksummer_.size()};
  AppendArray<uint32_t>(checksummer_.checksums(), &unwritten_);
  AppendArray<SegmentFooter>({&footer, 1}, &unwritten_);
  Flush();
  return status_;
}

// Pads each piece to 8 bytes, so that readers can use stored records in place.
uint64_t SegmentWriter::Append(absl::string_view bytes) {
  const uint64_t offset = checksummer_.size();
  const size_t appended_at = unwritten_.size();
  unwritten_.append(bytes.data(), bytes.size()).append((8 - bytes.size() % 8) % 8, '\0');
  checksummer_.Add(absl::string_view(unwritten_).substr(appended_at));
  if (unwritten_.size() >= kWriteBytes) Flush();
  return offset;
}

void SegmentWriter::Flush() {
  if (status_.ok()) status_ = sink_(unwritten_);
  unwritten_.clear();
}

}  // namespace tracectl
