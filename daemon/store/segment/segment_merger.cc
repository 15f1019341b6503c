#include <algorithm>
#include <utility>

#include "absl/container/btree_map.h"
#include "daemon/index/row_merger.h"
#include "daemon/store/segment/segment_builder.h"

namespace tracectl {
namespace {

// Walks one segment's details in the order of their ordinals, inflating a block only when needed.
class DetailCursor {
 public:
  explicit DetailCursor(const Segment& segment)
      : segment_(&segment), blocks_(segment.detail_blocks()) {}

  bool done() const { return entries_.empty() && blocks_.empty(); }
  uint64_t ordinal() const {
    return entries_.empty() ? blocks_.front().first_ordinal : entries_.front().ordinal;
  }

  // Moves on by at least one step, and over no ordinal above `limit`.
  void CopyUpTo(uint64_t limit, DetailBlockBuilder& builder, SegmentWriter& writer) {
    // Smaller blocks are packed again with their neighbours, which compresses far better.
    constexpr uint64_t kWorthKeepingBytes = 3 << 10;
    if (entries_.empty()) {
      const DetailEntry& block = blocks_.front();
      blocks_ = blocks_.subspan(1);
      if (block.last_ordinal <= limit && block.size >= kWorthKeepingBytes) {
        std::vector<DetailBlock> blocks = builder.Take();
        blocks.push_back({block.first_ordinal, block.last_ordinal,
                          std::string(segment_->CompressedDetails(block))});
        writer.AddDetails(blocks);
        return;
      }
      inflated_ = segment_->Inflate(block);
      if (inflated_ != nullptr) entries_ = inflated_->entries();
    }
    for (; !entries_.empty() && entries_.front().ordinal <= limit; entries_ = entries_.subspan(1)) {
      const auto& [ordinal, details] = entries_.front();
      builder.Add(ordinal, details.args, details.lines);
    }
  }

 private:
  const Segment* segment_;
  std::span<const DetailEntry> blocks_;
  std::unique_ptr<InflatedDetails> inflated_;
  std::span<const InflatedDetails::Entry> entries_;
};

class SegmentMerger {
 public:
  SegmentMerger(std::span<const std::shared_ptr<const Segment>> inputs, ByteSink sink,
                const Cancellation& cancellation)
      : inputs_(inputs), cancellation_(cancellation), writer_(std::move(sink)) {
    for (const auto& input : inputs_) {
      std::vector<uint32_t>& labels = new_labels_.emplace_back(input->label_count());
      for (uint32_t i = 0; i < labels.size(); ++i) labels[i] = labels_.Intern(input->label(i));
    }
  }

  absl::Status Merge() {
    MergeRows();
    MergeDetails();
    MergeFlows();
    if (cancellation_.requested()) return cancellation_.Check();
    if (std::ranges::any_of(inputs_, &Segment::damaged)) {
      return absl::DataLossError("a segment fails its checksum");
    }
    return writer_.Finish(labels_);
  }

 private:
  struct Lane {
    std::vector<RowMerger::Input> strips;
    std::vector<size_t> inputs;  // The segment of each strip.
  };

  uint32_t NewLabel(size_t input, uint32_t label) const {
    return label < new_labels_[input].size() ? new_labels_[input][label] : 0;
  }

  void MergeRows() {
    absl::btree_map<std::pair<uint32_t, uint32_t>, Lane> lanes;
    for (size_t input = 0; input < inputs_.size(); ++input) {
      for (const StripEntry& entry : inputs_[input]->strips()) {
        Lane& lane = lanes[{entry.track, entry.lane}];
        lane.strips.push_back({inputs_[input]->strip(entry)});
        lane.inputs.push_back(input);
      }
    }
    std::vector<Row> rows;
    for (auto& [place, lane] : lanes) {
      const EventKind kind = lane.strips.front().strip.entry().kind;
      RowMerger merger(std::move(lane.strips), {}, nullptr, cancellation_);
      for (bool more = merger.Next(); more;) {
        rows.push_back(merger.row());
        rows.back().label = NewLabel(lane.inputs[merger.input()], rows.back().label);
        more = merger.Next();
        if (more && rows.size() < kStripRows) continue;
        writer_.AddRows(place.first, place.second, kind, rows);
        rows.clear();
      }
    }
  }

  void MergeDetails() {
    thread_local DetailBlockBuilder builder;
    std::vector<DetailCursor> cursors;
    cursors.reserve(inputs_.size());
    for (const auto& input : inputs_) cursors.emplace_back(*input);
    while (std::erase_if(cursors, std::mem_fn(&DetailCursor::done)),
           !cursors.empty() && !cancellation_.requested()) {
      const size_t lowest = std::min<size_t>(2, cursors.size());
      std::ranges::partial_sort(cursors, cursors.begin() + lowest, {}, &DetailCursor::ordinal);
      cursors[0].CopyUpTo(lowest == 2 ? cursors[1].ordinal() : ~uint64_t{0}, builder, writer_);
    }
    writer_.AddDetails(builder.Take());
  }

  void MergeFlows() {
    std::vector<Flow> flows;
    for (size_t input = 0; input < inputs_.size(); ++input) {
      inputs_[input]->ForEachFlow(FlowEnd::kFrom, {}, [&](const Flow& flow) {
        flows.push_back({flow.from, flow.to, NewLabel(input, flow.label)});
        return true;
      });
    }
    writer_.AddFlows(std::move(flows));
  }

  const std::span<const std::shared_ptr<const Segment>> inputs_;
  const Cancellation& cancellation_;
  SegmentWriter writer_;
  LabelTable labels_;
  std::vector<std::vector<uint32_t>> new_labels_;  // By input and its label.
};

}  // namespace

absl::Status MergeSegments(std::span<const std::shared_ptr<const Segment>> inputs, ByteSink sink,
                           const Cancellation& cancellation) {
  return SegmentMerger(inputs, std::move(sink), cancellation).Merge();
}

}  // namespace tracectl
