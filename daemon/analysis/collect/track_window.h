#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "daemon/analysis/collect/launches.h"
#include "daemon/analysis/collect/nesting_order.h"
#include "daemon/query/filter/selection.h"

namespace tracectl {

// The slices of one track that touch a window of time, with what the slices that start in the
// window add to those around them. Those shares add up over adjacent windows, so a track can be
// worked on in small pieces and on all cores. Reusable; not thread-safe.
class TrackWindow {
 public:
  // The rows [begin, end) are from `strip`.
  struct Run {
    const SelectedStrip* strip;
    uint32_t begin;
    uint32_t end;
  };

  // `strips` are those of one track, by lane and start, and `launches` are its own.
  void Load(std::span<const SelectedStrip> strips, std::span<const Launch> launches,
            TimeRange window);

  std::span<const Run> runs() const { return runs_; }
  std::span<const Row> rows() const { return rows_; }
  // By row: its time that its children cover, and the GPU work launched from it or inside it.
  std::span<const int64_t> covered_ns() const { return covered_ns_; }
  std::span<const int64_t> launched_ns() const { return launched_ns_; }
  // Of a row that has some length. Null at the top.
  const Row* ParentOf(uint32_t row) const {
    return parents_[row] == kNoParent ? nullptr : &rows_[parents_[row]];
  }

 private:
  static constexpr uint32_t kNoParent = ~0U;

  uint32_t AppendRows(const Strip& strip, TimeRange range, uint32_t size);
  void ReadRows(std::span<const SelectedStrip> strips, TimeRange range);
  void MarkLaunches(std::span<const Launch> launches);
  bool NestByLanes(int64_t begin_ns);
  void NestByContainment(int64_t begin_ns);

  NestingOrder order_;
  std::vector<Run> runs_;
  std::vector<Row> buffer_;  // It only grows, so that no row is written twice.
  std::span<const Row> rows_;
  std::vector<uint32_t> lane_ends_;
  std::vector<uint32_t> parents_;
  std::vector<uint32_t> first_launches_;
  std::vector<int64_t> covered_ns_;
  std::vector<int64_t> launched_ns_;
  std::vector<std::pair<uint32_t, int64_t>> launchers_;  // Rows, and a piece of their own work.
};

// Cuts `range` into windows in which about so many rows of `strips` start. By default they fit a
// core's cache.
std::vector<TimeRange> CutIntoWindows(std::span<const SelectedStrip> strips, TimeRange range,
                                      size_t rows_per_window = 16384);

}  // namespace tracectl
