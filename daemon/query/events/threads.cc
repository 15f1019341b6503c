#include "daemon/query/events/threads.h"

#include <algorithm>
#include <map>
#include <tuple>

namespace tracectl {
namespace {

struct ThreadCensus {
  uint64_t slices = 0;
  bool has_steps = false;
  ThreadUse use;
};

ThreadCensus TakeCensus(const Source& source, uint32_t track) {
  ThreadCensus census;
  for (const Segment* segment : source.VisibleSegments()) {
    for (const StripEntry& entry : segment->strips(track)) {
      census.slices += entry.rows;
      for (const LabelCount& count : segment->strip(entry).label_counts()) {
        const Role role = segment->label(count.label).role;
        census.has_steps |= role == Role::kStep;
        census.use.runs_backward |= role == Role::kBackward;
        census.use.has_modules |= role == Role::kModule;
      }
    }
  }
  return census;
}

}  // namespace

std::vector<ThreadUse> FindThreadUses(const Source& source) {
  const Layout& layout = *source.layout;
  std::map<uint32_t, std::map<uint32_t, ThreadCensus>> by_process;
  for (uint32_t index = 0; index < layout.tracks.size(); ++index) {
    const Track& track = layout.tracks[index];
    if (track.kind == EventKind::kSlice && track.device == Device::kCpu && !track.async) {
      by_process[track.process][index] = TakeCensus(source, index);
    }
  }
  std::vector<ThreadUse> uses(layout.tracks.size());
  for (const auto& [process, threads] : by_process) {
    // A process's first thread may run backward operators too: those on the CPU.
    const auto likeness_to_main = [&](const auto& thread) {
      const auto& [index, census] = thread;
      const Track& track = layout.tracks[index];
      const bool is_first = track.tid == layout.processes[track.process].pid;
      return std::tuple(census.has_steps, is_first || !census.use.runs_backward, census.slices);
    };
    const uint32_t main = std::ranges::max_element(threads, {}, likeness_to_main)->first;
    for (const auto& [index, census] : threads) {
      uses[index] = census.use;
      if (index != main && !census.has_steps) uses[index].works_for = main;
    }
  }
  return uses;
}

}  // namespace tracectl
