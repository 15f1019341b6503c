#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "daemon/analysis/collect/gpu_work.h"
#include "daemon/analysis/collect/steps.h"
#include "daemon/query/events/args_reader.h"

namespace tracectl {

// Gathers the collectives of one GPU, or of a trace's CPU. Not thread-safe.
class CollectiveRecorder {
 public:
  // All are borrowed.
  CollectiveRecorder(const Collection& from, const WorkerTracks& trace, std::span<const Step> steps)
      : from_(from), trace_(trace), steps_(steps) {}

  // Takes all of a GPU's work, by start.
  void Add(const GpuWork& work);
  // Instead: those that run on the CPU, as Gloo's and MPI's do.
  void AddCpuCalls();

  // Adds nothing if there were none.
  void Describe(const std::string& gpu, v1::Evidence* evidence);

 private:
  using Kind = v1::WorkerCollectives::Kind;

  Kind KindOf(const GpuWork& call);
  // Fills in what `kind` lacks from a slice's name and args.
  void ReadKind(const FoundEvent& slice, Kind* kind);
  std::span<const FoundEvent> EnqueuesOf(uint32_t thread);

  const Collection& from_;
  const WorkerTracks& trace_;
  const std::span<const Step> steps_;
  v1::WorkerCollectives out_;
  absl::flat_hash_map<std::string, uint32_t> kind_indexes_;
  std::map<uint32_t, std::vector<FoundEvent>> enqueues_;  // By thread.
  ArgsReader args_;

  IntervalUnion calls_;
  IntervalUnion other_work_;
  // Calls, by their index, with the part of each that later work may still hide.
  std::deque<std::pair<int, TimeRange>> running_;
};

}  // namespace tracectl
