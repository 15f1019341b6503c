#include "daemon/analysis/collect/track_window.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "daemon/index/nesting.h"
#include "daemon/model/track.h"

namespace tracectl {
namespace {

// SliceEnd(), without its test for an overflow that no stored slice has.
int64_t UncheckedEnd(const Row& slice) {
  if (slice.payload == kOpenDuration) [[unlikely]] {
    return kMaxTime;
  }
  return static_cast<int64_t>(static_cast<uint64_t>(slice.start_ns) + slice.payload);
}

}  // namespace

void TrackWindow::Load(std::span<const SelectedStrip> strips, std::span<const Launch> launches,
                       TimeRange window) {
  // A parent may end just where a child of no length lies.
  ReadRows(strips, {SaturatingAdd(window.begin_ns, -1), window.end_ns});
  covered_ns_.assign(rows_.size(), 0);
  if (!launchers_.empty()) launched_ns_.clear();
  launched_ns_.resize(rows_.size());
  parents_.assign(rows_.size(), kNoParent);
  MarkLaunches({std::ranges::lower_bound(launches, window.begin_ns, {}, &Launch::start_ns),
                std::ranges::lower_bound(launches, window.end_ns, {}, &Launch::start_ns)});
  if (!runs_.empty() && !runs_.front().strip->track().async && !NestByLanes(window.begin_ns)) {
    NestByContainment(window.begin_ns);
  }
  for (const auto& [launcher, work_ns] : launchers_) {
    for (uint32_t row = launcher; row != kNoParent; row = parents_[row]) {
      launched_ns_[row] = SaturatingAdd(launched_ns_[row], work_ns);
    }
  }
}

// Returns the new size.
uint32_t TrackWindow::AppendRows(const Strip& strip, TimeRange range, uint32_t size) {
  const auto make_room = [&](size_t more) {
    buffer_.resize(std::max(buffer_.size(), size + more));
  };
  StripCursor earlier(strip, {range.begin_ns, range.begin_ns});
  for (std::span rows = earlier.Next(); !rows.empty(); rows = earlier.Next()) {
    make_room(rows.size());
    size = std::ranges::copy(rows, &buffer_[size]).out - buffer_.data();
  }
  const uint32_t end = strip.LowerBound(range.end_ns);
  uint32_t next = std::min(strip.LowerBound(range.begin_ns), end);
  make_room(end - next);
  for (; next < end; next = (next / kBlockRows + 1) * kBlockRows) {
    size += strip.Decode(next, end, &buffer_[size]);
  }
  return size;
}

void TrackWindow::ReadRows(std::span<const SelectedStrip> strips, TimeRange range) {
  runs_.clear();
  lane_ends_.clear();
  uint32_t size = 0;
  for (const SelectedStrip& strip : strips) {
    if (!strip.entry->MayOverlap(range)) continue;
    const uint32_t begin = std::exchange(size, AppendRows(strip.strip(), range, size));
    if (size == begin) continue;
    if (runs_.empty() || runs_.back().strip->entry->lane != strip.entry->lane) {
      lane_ends_.emplace_back();
    }
    lane_ends_.back() = size;
    runs_.push_back({&strip, begin, size});
  }
  rows_ = std::span(buffer_).first(size);
}

void TrackWindow::MarkLaunches(std::span<const Launch> launches) {
  launchers_.clear();
  if (launches.empty()) return;
  // By the low bits of an ordinal: the index of its first launch, unless two share those bits.
  constexpr uint32_t kNone = ~0U;
  constexpr uint32_t kSeveral = kNone - 1;
  constexpr size_t kSlots = 1 << 14;
  first_launches_.assign(kSlots, kNone);
  for (uint32_t i = 0; i < launches.size(); ++i) {
    uint32_t& first = first_launches_[launches[i].ordinal % kSlots];
    if (first == kNone) first = i;
    if (first != kSeveral && launches[first].ordinal != launches[i].ordinal) first = kSeveral;
  }
  for (uint32_t i = 0; i < rows_.size(); ++i) {
    const Row& row = rows_[i];
    const uint32_t first = first_launches_[row.ordinal % kSlots];
    if (first == kNone) continue;
    auto launch = first != kSeveral
                      ? launches.begin() + first
                      : std::ranges::lower_bound(launches, row.start_ns, {}, &Launch::start_ns);
    for (; launch != launches.end() && launch->start_ns == row.start_ns; ++launch) {
      if (launch->ordinal == row.ordinal) launchers_.emplace_back(i, launch->work_ns);
    }
  }
}

// Where every slice lies inside one of the lane above, that one is its parent, and walking two
// lanes side by side is several times faster than merging all. Returns false if some slice does
// not.
bool TrackWindow::NestByLanes(int64_t begin_ns) {
  const auto has_no_length = [&](const auto& launcher) {
    return rows_[launcher.first].payload == 0;
  };
  if (runs_.back().strip->entry->lane == kMaxLanes - 1 ||
      std::ranges::any_of(launchers_, has_no_length)) {
    return false;
  }
  // Locals, since the compiler must assume that each store changes the members.
  const Row* const rows = rows_.data();
  uint32_t* const parents = parents_.data();
  int64_t* const covered_ns = covered_ns_.data();
  for (size_t lane = 1; lane < lane_ends_.size(); ++lane) {
    size_t parent = lane > 1 ? lane_ends_[lane - 2] : 0;
    const size_t last_parent = lane_ends_[lane - 1] - 1;
    int64_t parent_end_ns = UncheckedEnd(rows[parent]);
    for (size_t child = last_parent + 1, end = lane_ends_[lane]; child < end; ++child) {
      const Row& row = rows[child];
      if (row.payload == 0) continue;
      while (parent_end_ns <= row.start_ns && parent < last_parent) {
        parent_end_ns = UncheckedEnd(rows[++parent]);
      }
      if (parent_end_ns < UncheckedEnd(row) || !NestsBefore(rows[parent], row)) [[unlikely]] {
        return false;
      }
      parents[child] = parent;
      if (row.start_ns >= begin_ns) covered_ns[parent] += row.payload;
    }
  }
  return true;
}

void TrackWindow::NestByContainment(int64_t begin_ns) {
  std::ranges::fill(covered_ns_, 0);
  const auto done = [&](const Nesting<uint32_t>::Slice& slice, const auto* parent) {
    parents_[slice.tag] = parent != nullptr ? parent->tag : kNoParent;
    if (parent != nullptr && slice.row.start_ns >= begin_ns) {
      covered_ns_[parent->tag] += slice.covers_ns;
    }
  };
  Nesting<uint32_t> nesting;
  for (const uint32_t row : order_.Of(rows_, begin_ns)) nesting.AddInOrder(rows_[row], row, done);
  nesting.Finish(done);
}

std::vector<TimeRange> CutIntoWindows(std::span<const SelectedStrip> strips, TimeRange range,
                                      size_t rows_per_window) {
  constexpr uint32_t kRowsPerSample = 1024;
  const size_t stride = rows_per_window / kRowsPerSample;
  std::vector<int64_t> samples;
  for (const SelectedStrip& strip : strips) {
    for (uint32_t index = 0; index < strip.entry->rows; index += kRowsPerSample) {
      const std::optional<Row> row = strip.strip().At(index);
      if (row && range.Contains(row->start_ns)) samples.push_back(row->start_ns);
    }
  }
  std::ranges::sort(samples);
  std::vector<TimeRange> windows = {range};
  for (size_t i = stride; i < samples.size(); i += stride) {
    if (samples[i] == windows.back().begin_ns) continue;
    windows.back().end_ns = samples[i];
    windows.push_back({samples[i], range.end_ns});
  }
  return windows;
}

}  // namespace tracectl
