#include <algorithm>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

#include "daemon/store/segment/segment_builder.h"
#include "util/sort.h"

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
  struct InputStrip {
    uint64_t lane;  // With its track above it.
    int64_t first_start_ns;
    uint32_t input;
    const StripEntry* entry;
  };

  uint32_t NewLabel(size_t input, uint32_t label) const {
    return label < new_labels_[input].size() ? new_labels_[input][label] : 0;
  }

  // A log of many ranks has tens of thousands of strips with a row or two, so none allocates.
  void MergeRows() {
    std::vector<InputStrip> strips;
    for (uint32_t input = 0; input < inputs_.size(); ++input) {
      for (const StripEntry& entry : inputs_[input]->strips()) {
        strips.push_back(
            {uint64_t{entry.track} << 32 | entry.lane, entry.first_start_ns, input, &entry});
      }
    }
    SortNearlySorted(std::span(strips), [](const InputStrip& a, const InputStrip& b) {
      return std::tie(a.lane, a.first_start_ns) < std::tie(b.lane, b.first_start_ns);
    });
    std::vector<Row> rows;
    for (size_t i = 0; i < strips.size(); ++i) {
      AppendRows(strips[i], &rows);
      const bool lane_ends = i + 1 == strips.size() || strips[i + 1].lane != strips[i].lane;
      if (!lane_ends && rows.size() < kStripRows) continue;
      if (cancellation_.requested()) return;
      SortNearlySorted(std::span(rows),
                       [](const Row& a, const Row& b) { return StartsBefore(a, b); });
      size_t ready = rows.size();
      if (!lane_ends) {
        ready = std::ranges::lower_bound(rows, strips[i + 1].first_start_ns, {}, &Row::start_ns) -
                rows.begin();
        ready -= ready % kStripRows;
      }
      const StripEntry& entry = *strips[i].entry;
      writer_.AddRows(entry.track, entry.lane, entry.kind, std::span(rows).first(ready));
      rows.erase(rows.begin(), rows.begin() + ready);
    }
  }

  void AppendRows(const InputStrip& from, std::vector<Row>* rows) const {
    const Strip strip = inputs_[from.input]->strip(*from.entry);
    const size_t first = rows->size();
    rows->resize(first + from.entry->rows);
    size_t end = first;
    for (uint32_t row = 0; row < from.entry->rows; row += kBlockRows) {
      end += strip.Decode(row, from.entry->rows, rows->data() + end);
    }
    rows->resize(end);
    for (Row& row : std::span(*rows).subspan(first)) row.label = NewLabel(from.input, row.label);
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
