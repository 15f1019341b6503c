#include <algorithm>
#include <map>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "daemon/analysis/collect/collectors.h"
#include "daemon/analysis/measures/call_tree.h"
#include "daemon/analysis/measures/phase_names.h"
#include "daemon/index/nesting.h"
#include "daemon/index/row_merger.h"
#include "daemon/query/events/scan.h"
#include "daemon/query/events/threads.h"

namespace tracectl {
namespace {

// A call tree that knows the labels of stored slices.
class SliceTree {
 public:
  struct Callee {
    CallTree::Name name;
    Role role;
  };

  Callee Describe(const Segment& segment, uint32_t label) {
    const auto [known, added] = callees_.try_emplace({&segment, label});
    if (added) {
      const Label text = segment.label(label);
      const bool is_module = text.role == Role::kModule;
      known->second = {calls.Intern(is_module ? ModuleClass(text.name) : FoldName(text)),
                       text.role};
    }
    return known->second;
  }

  CallTree calls;

 private:
  absl::flat_hash_map<std::pair<const Segment*, uint32_t>, Callee> callees_;
};

// Goes through the slices of one thread in time order, and keeps the stack of those it is in.
class StackWalk {
 public:
  struct Frame {
    Row row;
    SliceTree::Callee callee;
    CallTree::Node node = CallTree::kRoot;
    int64_t covered_until_ns = kMinTime;  // By its children so far.
  };

  StackWalk(std::vector<SelectedStrip> strips, TimeRange range, RowMerger::Keep keep,
            const Cancellation& cancellation, SliceTree* tree)
      : strips_(std::move(strips)),
        merger_(InputsOf(strips_), range, std::move(keep), cancellation),
        tree_(tree) {}

  // Enters the next slice, unless it starts after `time_ns`. One with no parent is called by
  // `caller_at(start)`.
  bool EnterNext(int64_t time_ns, absl::FunctionRef<CallTree::Node(int64_t)> caller_at) {
    if (tied_.empty()) ReadTied();
    if (tied_.empty() || tied_.back().row.start_ns > time_ns) return false;
    Frame frame = tied_.back();
    tied_.pop_back();
    while (!stack_.empty() && SliceEnd(stack_.back().row) < SliceEnd(frame.row)) stack_.pop_back();
    frame.node = tree_->calls.Child(
        stack_.empty() ? caller_at(frame.row.start_ns) : stack_.back().node, frame.callee.name);
    stack_.push_back(frame);
    return true;
  }

  // Outermost first. It ends with the slice that was entered last.
  std::span<Frame> stack() { return stack_; }

 private:
  static std::vector<RowMerger::Input> InputsOf(std::span<const SelectedStrip> strips) {
    std::vector<RowMerger::Input> inputs;
    for (const SelectedStrip& strip : strips) inputs.push_back({strip.strip()});
    return inputs;
  }

  void ReadTied() {
    while (more_ && (tied_.empty() || tied_.back().row.start_ns == merger_.row().start_ns)) {
      const Row& row = merger_.row();
      tied_.push_back({row, tree_->Describe(*strips_[merger_.input()].segment, row.label)});
      more_ = merger_.Next();
    }
    if (tied_.size() > 1) std::ranges::sort(tied_.rbegin(), tied_.rend(), NestsBefore, &Frame::row);
  }

  const std::vector<SelectedStrip> strips_;
  RowMerger merger_;
  SliceTree* const tree_;
  bool more_ = merger_.Next();
  std::vector<Frame> tied_;  // The next slices, which start together; the outermost last.
  std::vector<Frame> stack_;
};

CallTree::Node NoCaller(int64_t /*time_ns*/) { return CallTree::kRoot; }

std::vector<SelectedStrip> SelectedStripsOf(const Collection& from, SourceTrack track) {
  std::vector<SelectedStrip> strips;
  for (const SelectedStrip& any : StripsOf(track, from.selection.range())) {
    if (const SelectedStrip* strip = from.strips.Find(any.entry)) strips.push_back(*strip);
  }
  return strips;
}

void AddCpuStacks(const Collection& from, SourceTrack thread, SliceTree* tree) {
  const TimeRange range = from.selection.range();
  const std::vector<SelectedStrip> strips = SelectedStripsOf(from, thread);
  const auto keep = [&](size_t strip, std::span<Row> rows) {
    return from.selection.Keep(strips[strip], rows);
  };
  // A profiler's own span is no work.
  const auto counts = [](const StackWalk::Frame& frame) {
    return frame.row.payload != kOpenDuration && frame.callee.role != Role::kRecording;
  };
  for (StackWalk walk(strips, range, keep, from.cancellation, tree);
       walk.EnterNext(kMaxTime, NoCaller);) {
    const std::span stack = walk.stack();
    if (!counts(stack.back())) continue;
    const int64_t start_ns = std::max(stack.back().row.start_ns, range.begin_ns);
    const int64_t end_ns = std::min(SliceEnd(stack.back().row), range.end_ns);
    tree->calls.AddSelfTime(stack.back().node, end_ns - start_ns);
    if (stack.size() == 1 || !counts(stack.rbegin()[1])) continue;
    StackWalk::Frame& parent = stack.rbegin()[1];
    const int64_t new_from_ns = std::max(start_ns, parent.covered_until_ns);
    parent.covered_until_ns = std::max(new_from_ns, end_ns);
    tree->calls.AddSelfTime(parent.node, new_from_ns - parent.covered_until_ns);
  }
}

struct LaunchedSlice {
  EventKey launch;
  CallTree::Name name;
  int64_t dur_ns;
};

// `works` are those that `thread` launched, by launch.
void AddLaunchedTime(const Collection& from, SourceTrack thread, const ThreadUse& use,
                     std::span<const LaunchedSlice> works, SliceTree* tree) {
  const TimeRange range{SaturatingAdd(works.front().launch.start_ns, -1),
                        SaturatingAdd(works.back().launch.start_ns, 1)};
  StackWalk main(use.works_for ? StripsOf({thread.source, *use.works_for}, range)
                               : std::vector<SelectedStrip>(),
                 range, nullptr, from.cancellation, tree);
  const auto caller_at = [&](int64_t time_ns) {
    while (main.EnterNext(time_ns, NoCaller)) continue;
    const std::span stack = main.stack();
    const auto caller =
        std::find_if(stack.rbegin(), stack.rend(), [&](const StackWalk::Frame& frame) {
          return SliceEnd(frame.row) > time_ns && use.CountsFor(frame.callee.role);
        });
    return caller == stack.rend() ? CallTree::kRoot : caller->node;
  };
  for (StackWalk walk(StripsOf(thread, range), range, nullptr, from.cancellation, tree);
       walk.EnterNext(kMaxTime, caller_at);) {
    const StackWalk::Frame& slice = walk.stack().back();
    while (!works.empty() && works.front().launch.start_ns < slice.row.start_ns)
      works = works.subspan(1);
    if (works.empty() || works.front().launch.start_ns != slice.row.start_ns) continue;
    const EventKey key{thread.index, slice.row.start_ns, slice.row.ordinal};
    for (const LaunchedSlice& work :
         std::ranges::equal_range(works, key, {}, &LaunchedSlice::launch)) {
      tree->calls.AddSelfTime(tree->calls.Child(slice.node, work.name), work.dur_ns);
    }
  }
}

void AddGpuStacks(const Collection& from, const WorkerTracks& worker, SliceTree* tree) {
  const TimeRange range = from.selection.range();
  std::map<uint32_t, std::vector<LaunchedSlice>> by_thread;
  const auto add = [&](const SelectedStrip& strip, const Row& row) {
    const auto [name, role] = tree->Describe(*strip.segment, row.label);
    if (!IsGpuWork(role) || row.payload == kOpenDuration) return;
    const int64_t dur_ns =
        std::min(SliceEnd(row), range.end_ns) - std::max(row.start_ns, range.begin_ns);
    if (const std::optional<EventKey> launch = LaunchOf({strip, row})) {
      by_thread[launch->track].push_back({*launch, name, dur_ns});
    } else {
      tree->calls.AddSelfTime(tree->calls.Child(CallTree::kRoot, name), dur_ns);
    }
  };
  for (const SourceTrack& stream : worker.Of(EventKind::kSlice, Device::kGpu)) {
    for (const SelectedStrip& strip : SelectedStripsOf(from, stream)) {
      if (from.cancellation.requested()) return;
      ScanStrip(from.selection, strip, range, [&](std::span<const Row> rows) {
        for (const Row& row : rows) add(strip, row);
      });
    }
  }
  if (by_thread.empty()) return;
  const std::vector<ThreadUse> uses = FindThreadUses(*worker.source);
  for (auto& [thread, works] : by_thread) {
    std::ranges::sort(works, {}, &LaunchedSlice::launch);
    AddLaunchedTime(from, {worker.source, thread}, uses[thread], works, tree);
  }
}

}  // namespace

void CollectCallTrees(const Collection& from, v1::Evidence* evidence) {
  const auto collect = [&](const WorkerTracks& worker, v1::Evidence* part) {
    SliceTree tree;
    if (from.selection.filter().device() != v1::DEVICE_GPU) {
      for (const SourceTrack& thread : worker.Of(EventKind::kSlice)) {
        if (!thread.track().async) AddCpuStacks(from, thread, &tree);
      }
    } else if (!worker.from_log) {
      AddGpuStacks(from, worker, &tree);
    }
    *part->add_call_trees() = tree.calls.ToProto();
  };
  v1::Evidence of_workers;
  CollectFromEachWorker(from, collect, &of_workers);
  CallTree all;
  for (const v1::CallTree& tree : of_workers.call_trees()) all.Add(tree);
  *evidence->add_call_trees() = all.ToProto();
}

}  // namespace tracectl
