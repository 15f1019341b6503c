#include <iterator>
#include <optional>
#include <utility>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/container/btree_set.h"
#include "daemon/formats/trace/trace_diagnostics.h"
#include "daemon/index/lane_assigner.h"
#include "daemon/ingest/trace/collected_trace.h"
#include "util/status_macros.h"

namespace tracectl {
namespace {

// The open begins of one thread or async id. Well-nested slices only ever touch a stack. Once an
// end skips the top, the stack moves into trees, so that no order of ends costs quadratic time.
class OpenBegins {
 public:
  size_t size() const { return indexed_.size() + stack_.size(); }
  void Push(const SliceMark& begin) { stack_.push_back(begin); }

  // Removes the innermost begin of that name, or of any for 0.
  std::optional<SliceMark> TakeInnermost(uint64_t name_hash) {
    if (!stack_.empty() && (name_hash == 0 || stack_.back().name_hash == name_hash)) {
      const SliceMark begin = stack_.back();
      stack_.pop_back();
      return begin;
    }
    IndexStack();
    if (indexed_.empty()) return std::nullopt;
    if (name_hash == 0) return Take(indexed_.rbegin()->first);
    const auto after = by_name_.upper_bound({name_hash, UINT64_MAX});
    if (after == by_name_.begin() || std::prev(after)->first != name_hash) return std::nullopt;
    return Take(std::prev(after)->second);
  }

  SliceMark TakeOutermost() {
    IndexStack();
    return Take(indexed_.begin()->first);
  }

 private:
  void IndexStack() {
    for (const SliceMark& begin : stack_) {
      by_name_.insert({begin.name_hash, next_place_});
      indexed_.emplace_hint(indexed_.end(), next_place_++, begin);
    }
    stack_.clear();
  }

  SliceMark Take(uint64_t place) {
    const SliceMark begin = indexed_.extract(place).mapped();
    by_name_.erase({begin.name_hash, place});
    return begin;
  }

  absl::btree_map<uint64_t, SliceMark> indexed_;  // By place, the outermost first.
  absl::btree_set<std::pair<uint64_t, uint64_t>> by_name_;
  uint64_t next_place_ = 0;
  std::vector<SliceMark> stack_;  // Further in than all that are indexed.
};

class SlicePairer {
 public:
  SlicePairer(CollectedTrace& trace, NestSorter& nests, Diagnostics& diagnostics)
      : held_details_(trace.held_details),
        rows_(trace.rows),
        nests_(nests),
        additions_(trace.held_details.additions()),
        diagnostics_(diagnostics) {}

  void Pair(MarkSorter::Reader& marks) {
    while (marks.Peek() != nullptr) {
      const uint64_t key = marks.Peek()->key;
      for (; marks.Peek() != nullptr && marks.Peek()->key == key; marks.Pop()) Add(*marks.Peek());
      while (open_.size() > 0) LeaveOpen(*open_.TakeInnermost(0));
    }
  }

 private:
  void Add(const SliceMark& mark) {
    if (!mark.is_end) {
      if (open_.size() == kMaxOpenSlices) LeaveOpen(open_.TakeOutermost());
      nested_ = open_.size() > 0;
      if (!nested_) first_ = mark;
      open_.Push(mark);
    } else if (const std::optional<SliceMark> begin = open_.TakeInnermost(mark.name_hash)) {
      Close(*begin, mark);
    } else {
      diagnostics_.Add(trace_diagnostics::kEndWithoutBegin, {mark.offset});
    }
  }

  void Close(const SliceMark& begin, const SliceMark& end) {
    int64_t dur_ns = 0;
    if (__builtin_sub_overflow(end.time_ns, begin.time_ns, &dur_ns)) return LeaveOpen(begin);
    AddRow(begin, dur_ns);
    if (end.args_size == 0) return;
    additions_.Add(held_details_.MakeAddition(begin.ordinal, end.args_offset, end.args_size));
  }

  void LeaveOpen(const SliceMark& begin) {
    diagnostics_.Add(trace_diagnostics::kBeginWithoutEnd, {begin.offset});
    AddRow(begin, kOpenDuration);
  }

  void AddRow(const SliceMark& begin, int64_t dur_ns) {
    const TrackRow row = {begin.time_ns, dur_ns, begin.ordinal, begin.label, begin.track};
    if (!begin.async || !nested_) return rows_.Add(row);
    const int64_t end_ns = dur_ns == kOpenDuration ? kMaxTime : begin.time_ns + dur_ns;
    nests_.Add({row, end_ns, first_.time_ns, first_.ordinal});
  }

  const HeldDetails& held_details_;
  RowSorter::Feeder rows_;
  NestSorter::Feeder nests_;
  HeldDetails::Sorter::Feeder additions_;
  Diagnostics& diagnostics_;
  OpenBegins open_;
  // Since `open_` was last empty: the first begin, and whether there has been another.
  SliceMark first_ = {};
  bool nested_ = false;
};

// Parents come from containment within a track, so each nest takes the first stack that is free.
absl::Status StackNests(const NestSorter& nests, uint32_t partition, CollectedTrace& trace) {
  NestSorter::Reader nested(nests, partition);
  RowSorter::Feeder rows(trace.rows);
  LaneAssigner stacks;
  uint32_t stack = 0;
  for (std::optional<NestedRow> previous; nested.Peek() != nullptr; nested.Pop()) {
    const NestedRow& next = *nested.Peek();
    const bool same_track = previous && previous->row.track == next.row.track;
    if (!same_track) stacks = {};
    if (!same_track || previous->first_ordinal != next.first_ordinal) {
      stack = stacks.Assign(next.first_start_ns, next.end_ns);
    }
    previous = next;
    TrackRow row = next.row;
    row.track = trace.tracks.MoveToStack(row.track, stack, row.ordinal);
    rows.Add(row);
  }
  return nested.status();
}

}  // namespace

absl::Status PairSlices(CollectedTrace& trace, const TraceLoadOptions& options) {
  RETURN_IF_ERROR(trace.marks.Finish());
  NestSorter nests(options);
  const auto pair = [&](uint32_t partition, Diagnostics& diagnostics) {
    MarkSorter::Reader marks(trace.marks, partition);
    SlicePairer(trace, nests, diagnostics).Pair(marks);
    return marks.status();
  };
  RETURN_IF_ERROR(ForEachPartition([&](uint32_t partition) { return trace.marks.Count(partition); },
                                   pair, trace.diagnostics));
  RETURN_IF_ERROR(nests.Finish());
  for (uint32_t partition = 0; partition < kSortPartitions; ++partition) {
    RETURN_IF_ERROR(StackNests(nests, partition, trace));
  }
  return absl::OkStatus();
}

}  // namespace tracectl
