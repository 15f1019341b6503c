#include "daemon/index/strip.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <utility>

#include "absl/container/flat_hash_map.h"

namespace tracectl {

// The rows follow at once. Offsets count from this header.
struct Strip::Header {
  uint32_t tree_offset = 0;
  uint32_t labels_offset = 0;
  uint32_t levels_offset = 0;
  uint16_t first_shift = 0;
  uint16_t levels = 0;
};

namespace {

using RowTable = PackedTable<4>;
enum RowColumn { kStart, kPayload, kOrdinal, kLabel };

using BucketTable = PackedTable<7>;
enum BucketColumn {
  kFirstRow,
  kCount,
  kShownStart,
  kShownPayload,
  kShownLabel,
  kMinimum,
  kMaximum
};

struct LevelEntry {
  uint32_t offset = 0;
  uint32_t buckets = 0;
};

std::vector<LabelCount> CountLabels(std::span<const Row> rows) {
  const uint32_t first = rows.front().label;
  if (std::ranges::all_of(rows, [&](const Row& row) { return row.label == first; })) {
    return {{first, static_cast<uint32_t>(rows.size())}};
  }
  // A strip has few labels, so most rows are counted here and never hashed.
  std::array<LabelCount, 256> recent;
  absl::flat_hash_map<uint32_t, uint32_t> by_label;
  for (const Row& row : rows) {
    LabelCount& slot = recent[row.label % recent.size()];
    if (slot.label != row.label) {
      if (slot.count > 0) by_label[slot.label] += slot.count;
      slot = {row.label, 0};
    }
    ++slot.count;
  }
  for (const LabelCount& slot : recent) {
    if (slot.count > 0) by_label[slot.label] += slot.count;
  }
  std::vector<LabelCount> counts;
  counts.reserve(by_label.size());
  for (const auto& [label, count] : by_label) counts.push_back({label, count});
  std::ranges::sort(counts, {}, &LabelCount::label);
  return counts;
}

LevelEntry AppendLevel(std::span<const DenseBucket> level, std::string* out) {
  const auto values_of = [&](uint32_t i) -> BucketTable::Values {
    const auto& [first_row, bucket] = level[i];
    return {first_row,
            bucket.count,
            bucket.start_ns,
            bucket.payload,
            bucket.label,
            CounterPayload(bucket.minimum),
            CounterPayload(bucket.maximum)};
  };
  return {static_cast<uint32_t>(BucketTable::Append(level.size(), values_of, out)),
          static_cast<uint32_t>(level.size())};
}

// Buckets are filled in where they lie, here and below: copying one that was only just put
// together stalls the processor for longer than all the rest takes.
void ReadBucket(const PackedReader<7>& dense, EventKind kind, Bucket& bucket) {
  bucket.start_ns = dense[kShownStart];
  bucket.payload = dense[kShownPayload];
  bucket.label = dense[kShownLabel];
  bucket.count = dense[kCount];
  if (kind != EventKind::kCounter) return;
  bucket.minimum = std::bit_cast<double>(dense[kMinimum]);
  bucket.maximum = std::bit_cast<double>(dense[kMaximum]);
}

// Makes buckets from the rows themselves, as is needed between two dense buckets.
class SparseRows {
 public:
  SparseRows(const RowTable& table, EventKind kind, uint32_t shift)
      : table_(table), kind_(kind), shift_(shift) {}

  void Summarize(uint32_t begin, uint32_t end, std::vector<Bucket>* out) {
    const size_t first = out->size();
    while (begin < end) {
      const uint32_t index = begin / kBlockRows;
      if (std::exchange(index_, index) != index) block_ = table_.ReadBlock(index);
      const uint32_t stop = std::min(end - index * kBlockRows, block_.rows);
      for (uint32_t row = begin % kBlockRows; row < stop;) {
        Bucket& bucket = out->emplace_back();
        row = kind_ == EventKind::kCounter ? TakeSample(row, bucket) : TakeRun(row, stop, bucket);
        if (out->size() == first + 1) continue;
        Bucket& before = out->end()[-2];
        if (before.start_ns >> shift_ != bucket.start_ns >> shift_) continue;
        before.Absorb(kind_, bucket);
        out->pop_back();
      }
      begin = (index + 1) * kBlockRows;
    }
  }

 private:
  // Both return the row after those that they took.
  uint32_t TakeSample(uint32_t row, Bucket& bucket) const {
    const auto& [starts, payloads, ordinals, labels] = block_.columns;
    bucket = Bucket::Of(kind_, {starts[row], payloads[row], 0, static_cast<uint32_t>(labels[row])});
    return row + 1;
  }

  // Takes the rows that share a bucket. This is a viewport's inner loop, so it finds the longest
  // without a branch, and reads only that one's label.
  uint32_t TakeRun(uint32_t first, uint32_t stop, Bucket& bucket) const {
    const auto& [starts, payloads, ordinals, labels] = block_.columns;
    const int64_t last_ns = starts[first] | static_cast<int64_t>((uint64_t{1} << shift_) - 1);
    uint32_t longest = first;
    uint64_t longest_ns = payloads[first];
    uint32_t next = first + 1;
    for (; next < stop && starts[next] <= last_ns; ++next) {
      const uint64_t dur_ns = payloads[next];
      longest = __builtin_unpredictable(dur_ns > longest_ns) ? next : longest;
      longest_ns = std::max(longest_ns, dur_ns);
    }
    bucket.start_ns = starts[longest];
    bucket.payload = longest_ns;
    bucket.label = labels[longest];
    bucket.count = next - first;
    return next;
  }

  const RowTable table_;
  const EventKind kind_;
  const uint32_t shift_;
  uint32_t index_ = ~0U;
  RowTable::Block block_;
};

}  // namespace

StripEntry EncodeStrip(EventKind kind, std::span<const Row> rows, std::string* out) {
  StripEntry entry{.kind = kind,
                   .rows = static_cast<uint32_t>(rows.size()),
                   .first_start_ns = rows.front().start_ns,
                   .last_start_ns = rows.back().start_ns,
                   .last_end_ns = rows.back().start_ns};
  std::vector<int64_t> reaches(BlockCount(entry.rows), kMinTime);
  for (uint32_t i = 0; i < entry.rows; ++i) {
    const Row& row = rows[i];
    const int64_t reach = Reach(kind, row.start_ns, row.payload);
    reaches[i / kBlockRows] = std::max(reaches[i / kBlockRows], reach);
    entry.last_ordinal = std::max(entry.last_ordinal, row.ordinal);
    if (kind != EventKind::kSlice) continue;
    if (row.payload == kOpenDuration) entry.has_open = 1;
    if (row.payload > 0) entry.last_end_ns = std::max(entry.last_end_ns, reach);
  }

  Strip::Header header;
  out->assign(sizeof header, '\0');
  const auto values_of = [&](uint32_t i) -> RowTable::Values {
    return {rows[i].start_ns, rows[i].payload, static_cast<int64_t>(rows[i].ordinal),
            rows[i].label};
  };
  RowTable::Append(entry.rows, values_of, out);
  header.tree_offset = AppendArray<int64_t>(IntervalTree::Build(reaches), out);

  const std::vector<LabelCount> labels = CountLabels(rows);
  entry.labels = labels.size();
  header.labels_offset = AppendArray<LabelCount>(labels, out);

  // The levels of a short strip would be larger than its rows, which are as quickly read.
  constexpr size_t kMostRowsWithoutLevels = 64;
  const ZoomSummary summary =
      rows.size() > kMostRowsWithoutLevels ? BuildZoomSummary(kind, rows) : ZoomSummary();
  std::vector<LevelEntry> levels;
  levels.reserve(summary.levels.size());
  for (const auto& level : summary.levels) levels.push_back(AppendLevel(level, out));
  header.levels_offset = AppendArray<LevelEntry>(levels, out);
  header.first_shift = summary.first_shift;
  header.levels = levels.size();

  BytesOf<Strip::Header>({&header, 1}).copy(out->data(), sizeof header);
  return entry;
}

Strip::Header Strip::ReadHeader() const {
  const std::span header = bytes_->ReadArray<Header>(entry_->offset, 1);
  // Odd offsets make every read that depends on a damaged header fail too.
  return header.empty() ? Header{.tree_offset = 1, .labels_offset = 1} : header[0];
}

RowTable Strip::rows() const { return {*bytes_, entry_->offset + sizeof(Header), entry_->rows}; }

std::span<const LabelCount> Strip::label_counts() const {
  return bytes_->ReadArray<LabelCount>(entry_->offset + ReadHeader().labels_offset, entry_->labels);
}

IntervalTree Strip::tree() const {
  return IntervalTree(
      bytes_->ReadArray<int64_t>(entry_->offset + ReadHeader().tree_offset,
                                 IntervalTree::NodeCount(BlockCount(entry_->rows))));
}

BucketTable Strip::DenseBuckets(uint32_t shift) const {
  const Header header = ReadHeader();
  const std::span levels =
      bytes_->ReadArray<LevelEntry>(entry_->offset + header.levels_offset, header.levels);
  if (levels.empty() || shift < header.first_shift) return {*bytes_, 0, 0};
  const LevelEntry& level = levels[std::min<size_t>(shift - header.first_shift, levels.size() - 1)];
  return {*bytes_, entry_->offset + level.offset, level.buckets};
}

uint32_t Strip::LowerBound(int64_t time_ns) const {
  if (time_ns <= entry_->first_start_ns) return 0;
  if (time_ns > entry_->last_start_ns) return entry_->rows;
  return rows().LowerBound(time_ns);
}

uint32_t Strip::Decode(uint32_t begin, uint32_t end, Row* out) const {
  if (begin >= entry_->rows) return 0;
  const RowTable::Block block = rows().ReadBlock(begin / kBlockRows);
  const uint32_t first = begin % kBlockRows;
  if (first >= block.rows) return 0;
  const uint32_t count = std::min(end - begin, block.rows - first);
  // The label's upper half falls into the row's padding.
  static_assert(sizeof(Row) == 32 && offsetof(Row, payload) == 8 * kPayload &&
                offsetof(Row, ordinal) == 8 * kOrdinal && offsetof(Row, label) == 8 * kLabel);
  PackedColumn::ReadRows(block.columns, first, count, out);
  return count;
}

std::optional<Row> Strip::At(uint32_t index) const {
  Row row;
  if (Decode(index, index + 1, &row) == 0) return std::nullopt;
  return row;
}

std::optional<Row> Strip::FurthestReaching(uint32_t end) const {
  std::optional<Row> furthest;
  int64_t furthest_ns = kMinTime;
  const auto scan_block = [&](uint32_t block) {
    std::array<Row, kBlockRows> buffer;
    for (const Row& row : std::span(buffer).first(Decode(block * kBlockRows, end, buffer.data()))) {
      const int64_t reach = Reach(entry_->kind, row.start_ns, row.payload);
      if (reach <= furthest_ns) continue;
      furthest = row;
      furthest_ns = reach;
    }
  };
  const uint32_t whole_blocks = end / kBlockRows;
  const IntervalTree blocks = tree();
  if (const int64_t latest = blocks.LatestReach(whole_blocks); latest != kMinTime) {
    const uint32_t block = blocks.NextReaching(0, latest - 1);
    if (block < whole_blocks) scan_block(block);
  }
  scan_block(whole_blocks);
  return furthest;
}

void Strip::Summarize(uint32_t begin, uint32_t end, uint32_t shift,
                      std::vector<Bucket>* out) const {
  const BucketTable level = DenseBuckets(shift);
  PackedReader<7> dense(level);
  uint32_t next_dense = begin == 0 ? 0 : level.LowerBound(begin);
  SparseRows sparse(rows(), entry_->kind, shift);
  for (uint32_t row = begin; row < end;) {
    const bool has_dense = dense.Seek(next_dense++);
    const uint32_t dense_row = has_dense ? std::min<uint64_t>(end, dense[kFirstRow]) : end;
    if (row < dense_row) sparse.Summarize(row, dense_row, out);
    row = std::max(row, dense_row);
    if (row >= end) break;
    ReadBucket(dense, entry_->kind, out->emplace_back());
    row += std::clamp(out->back().count, 1U, end - row);
  }
}

void Strip::PrefetchSummaries(std::span<const Strip> strips, uint32_t shift) {
  for (const Strip& strip : strips) strip.bytes_->Prefetch(strip.entry_->offset);
  for (const Strip& strip : strips) {
    const Header header = strip.ReadHeader();
    const uint32_t level = shift - std::min<uint32_t>(shift, header.first_shift);
    strip.bytes_->Prefetch(strip.entry_->offset + header.levels_offset +
                           level * sizeof(LevelEntry));
  }
  for (const Strip& strip : strips) strip.DenseBuckets(shift).Prefetch();
}

StripCursor::StripCursor(const Strip& strip, TimeRange range)
    : strip_(strip),
      begin_ns_(range.begin_ns),
      first_inside_(strip.LowerBound(range.begin_ns)),
      end_(strip.LowerBound(range.end_ns)),
      buffer_(std::min(end_, kBlockRows)) {}

std::span<Row> StripCursor::Next() {
  while (next_ < end_) {
    const bool before_range = next_ < first_inside_;
    if (before_range) {
      const uint64_t block = strip_.tree().NextReaching(next_ / kBlockRows, begin_ns_);
      next_ = std::min<uint64_t>(block * kBlockRows, first_inside_);
      if (next_ >= end_) break;
    }
    std::span rows = std::span(buffer_).first(strip_.Decode(next_, end_, buffer_.data()));
    next_ = (next_ / kBlockRows + 1) * kBlockRows;
    if (before_range) {
      const auto ends_too_soon = [&](const Row& row) {
        return Reach(strip_.entry().kind, row.start_ns, row.payload) <= begin_ns_;
      };
      rows = rows.first(rows.size() - std::ranges::remove_if(rows, ends_too_soon).size());
    }
    if (!rows.empty()) return rows;
  }
  return {};
}

}  // namespace tracectl
