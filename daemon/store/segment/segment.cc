#include "daemon/store/segment/segment.h"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <utility>

#include "absl/strings/str_cat.h"
#include "daemon/model/track.h"
#include "util/status_macros.h"

namespace tracectl {

absl::StatusOr<std::shared_ptr<const Segment>> Segment::Open(absl::string_view bytes,
                                                             std::shared_ptr<const void> owner) {
  if (reinterpret_cast<uintptr_t>(bytes.data()) % 8 != 0) {
    return absl::InvalidArgumentError("a segment must be aligned to 8 bytes");
  }
  SegmentFooter footer{.magic = {}};
  if (bytes.size() >= sizeof footer) {
    std::memcpy(&footer, bytes.end() - sizeof footer, sizeof footer);
  }
  if (footer.magic != kSegmentMagic) return absl::DataLossError("the segment's end is missing");
  if (footer.version != kSegmentVersion && footer.version != kSegmentVersionWithoutRoles) {
    return absl::FailedPreconditionError(absl::StrCat(
        "the segment has format ", footer.version, ", and this release reads ", kSegmentVersion));
  }
  const uint64_t checked = footer.checked_bytes;
  if (checked > bytes.size() || checked % 8 != 0 || checked < sizeof(SegmentDirectory) ||
      checked + (PageCount(checked) + 1) / 2 * 8 + sizeof footer != bytes.size()) {
    return absl::DataLossError("the segment's size does not match its footer");
  }
  auto segment = std::make_shared<Segment>(bytes, checked, std::move(owner));
  segment->has_roles_ = footer.version == kSegmentVersion;
  RETURN_IF_ERROR(segment->ReadDirectory());
  return segment;
}

absl::StatusOr<std::shared_ptr<const Segment>> Segment::Open(std::string bytes) {
  bytes.reserve(sizeof(SegmentFooter));  // A short string would lie unaligned inside the object.
  const auto owner = std::make_shared<const std::string>(std::move(bytes));
  return Open(*owner, owner);
}

Segment::Segment(absl::string_view bytes, uint64_t checked_bytes, std::shared_ptr<const void> owner)
    : owner_(std::move(owner)),
      bytes_(bytes),
      checked_(bytes.substr(0, checked_bytes),
               reinterpret_cast<const uint32_t*>(bytes.data() + checked_bytes)) {}

absl::Status Segment::ReadDirectory() {
  const std::span directory =
      checked_.ReadArray<SegmentDirectory>(checked_.size() - sizeof(SegmentDirectory), 1);
  if (!directory.empty()) directory_ = directory[0];
  strips_ = checked_.ReadArray<StripEntry>(directory_.strips.offset, directory_.strips.count);
  details_ = checked_.ReadArray<DetailEntry>(directory_.details.offset, directory_.details.count);
  flows_ = checked_.ReadArray<FlowEntry>(directory_.flows.offset, directory_.flows.count);
  const auto plausible = [](const StripEntry& strip) {
    return strip.rows <= kStripRows && strip.lane < kMaxLanes && strip.kind <= EventKind::kCounter;
  };
  if (damaged() || !std::ranges::all_of(strips_, plausible) ||
      directory_.label_bounds.count > checked_.size()) {
    return absl::DataLossError("the segment's directory is damaged");
  }
  return absl::OkStatus();
}

bool Segment::Verify() const { return checked_.Read(0, checked_.size()) != nullptr && !damaged(); }

uint64_t Segment::events() const {
  return std::reduce(directory_.events.begin(), directory_.events.end());
}

uint64_t Segment::flows() const {
  uint64_t flows = 0;
  for (const FlowEntry& entry : flows_) flows += entry.flows;
  return flows;
}

std::span<const StripEntry> Segment::strips(uint32_t track) const {
  return std::ranges::equal_range(strips_, track, {}, &StripEntry::track);
}

std::optional<Segment::Found> Segment::Find(const EventKey& key) const {
  for (const StripEntry& entry : strips(key.track)) {
    if (key.start_ns < entry.first_start_ns || key.start_ns > entry.last_start_ns) continue;
    const Strip rows = strip(entry);
    for (uint32_t index = rows.LowerBound(key.start_ns);; ++index) {
      const std::optional<Row> row = rows.At(index);
      if (!row || row->start_ns != key.start_ns || row->ordinal > key.ordinal) break;
      if (row->ordinal == key.ordinal) return Found{&entry, *row};
    }
  }
  return std::nullopt;
}

absl::string_view Segment::ReadText(uint64_t offset, uint64_t size) const {
  const char* text = checked_.Read(offset, size);
  return text == nullptr ? "" : absl::string_view(text, size);
}

Label Segment::label(uint32_t index) const {
  if (index >= label_count()) return {};
  const std::span bounds = checked_.ReadArray<uint64_t>(
      directory_.label_bounds.offset + uint64_t{index} * 2 * sizeof(uint64_t), 3);
  if (bounds.empty()) return {};
  const std::span role = checked_.ReadArray<Role>(
      directory_.label_bounds.offset + directory_.label_bounds.count * sizeof(uint64_t) + index,
      has_roles_ ? 1 : 0);
  return {ReadText(directory_.label_text_offset + bounds[0], bounds[1] - bounds[0]),
          ReadText(directory_.label_text_offset + bounds[1], bounds[2] - bounds[1]),
          role.empty() ? Role::kNone : role[0]};
}

const DetailEntry* Segment::FindDetailBlock(uint64_t ordinal) const {
  const auto block = std::ranges::lower_bound(details_, ordinal, {}, &DetailEntry::last_ordinal);
  return block != details_.end() && block->first_ordinal <= ordinal ? &*block : nullptr;
}

absl::string_view Segment::CompressedDetails(const DetailEntry& block) const {
  return ReadText(block.offset, block.size);
}

std::unique_ptr<InflatedDetails> Segment::Inflate(const DetailEntry& block) const {
  auto inflated = InflatedDetails::Inflate(block.first_ordinal, CompressedDetails(block));
  if (inflated == nullptr) checked_.Fail();
  return inflated;
}

bool Segment::ForEachFlow(FlowEnd end, TimeRange starts,
                          absl::FunctionRef<bool(const Flow&)> visit) const {
  for (const FlowEntry& entry : flows_) {
    const FlowTable table(checked_, entry.table_offsets[static_cast<size_t>(end)], entry.flows);
    PackedReader<7> row(table);
    const auto key_at = [&](size_t column) {
      return EventKey{static_cast<uint32_t>(row[column + 1]), row[column],
                      static_cast<uint64_t>(row[column + 2])};
    };
    for (uint32_t i = table.LowerBound(starts.begin_ns); row.Seek(i) && row[0] < starts.end_ns;
         ++i) {
      Flow flow{key_at(0), key_at(3), static_cast<uint32_t>(row[6])};
      if (end == FlowEnd::kTo) std::swap(flow.from, flow.to);
      if (!visit(flow)) return false;
    }
  }
  return true;
}

}  // namespace tracectl
