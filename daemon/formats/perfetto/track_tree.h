#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <tuple>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/node_hash_map.h"
#include "absl/strings/string_view.h"
#include "daemon/formats/trace/trace_builder.h"

namespace tracectl::perfetto {

inline constexpr size_t kMaxTrackNameBytes = 1024;

// Where events go, in the builder's terms. It never changes or moves, so any thread may read it.
struct Place {
  std::string pid;
  std::string tid;  // Or the name of a counter.
};

// Flattens the tree of track descriptors into processes and threads. A track gets its place at its
// first event, since a descriptor may come before that of its parent.
class TrackTree {
 public:
  struct Counter {
    double multiplier = 1;
    std::optional<double> total;  // Only if its values are increments.
    bool built_in = false;        // A thread's CPU time or instructions.
  };

  // A descriptor that comes again adds to the first. Throws if it is damaged.
  void AddDescriptor(uint32_t machine, absl::string_view descriptor);
  void NameMachine(uint32_t machine, absl::string_view name);

  const Place& PlaceOfSlices(uint64_t uuid) { return *Resolve(uuid, 0).place; }
  std::pair<const Place*, Counter*> PlaceOfSamples(uint64_t uuid);
  // A GPU's queue or counter.
  const Place& PlaceOnGpu(uint32_t machine, uint64_t gpu, absl::string_view name);

  // Names all processes and threads.
  void Describe(TraceBuilder& builder) const;
  uint64_t bytes() const { return bytes_; }

 private:
  struct Node {
    uint64_t parent = 0;
    uint32_t machine = 0;
    std::optional<int64_t> pid;
    std::optional<int64_t> tid;
    std::string name;
    std::string merge_key;  // Siblings that share it, or else their name, are one track.
    std::optional<int64_t> order;
    Counter counter;
    const Place* place = nullptr;
    const Place* samples = nullptr;
  };
  struct ProcessEntry {
    uint32_t machine = 0;
    Description description;
  };

  void ReadProcess(absl::string_view descriptor, Node& node);
  void ReadThread(absl::string_view descriptor, Node& node);
  Node& NodeOf(uint64_t uuid);
  Node& Resolve(uint64_t uuid, int depth);
  // Each returns the builder's pid.
  std::string AddProcess(std::string pid, ProcessEntry entry);
  std::string AddProcess(uint32_t machine, int64_t pid);
  std::string AddGpu(uint32_t machine, absl::string_view owner, absl::string_view number);
  const Place& Intern(const std::string& pid, const std::string& tid);
  // Empty `bytes` leave the name as it is.
  void Rename(std::string& name, absl::string_view bytes);

  absl::node_hash_map<uint64_t, Node> nodes_;
  absl::node_hash_map<std::pair<std::string, std::string>, Place> places_;
  // By the place of their parent, and their merge key.
  absl::flat_hash_map<std::pair<const Place*, std::string>, const Place*> siblings_;
  absl::flat_hash_map<std::tuple<uint32_t, uint64_t, std::string>, const Place*> gpu_places_;
  absl::flat_hash_map<std::string, ProcessEntry> processes_;
  absl::flat_hash_map<uint32_t, std::string> machine_names_;
  uint64_t bytes_ = 0;
};

}  // namespace tracectl::perfetto
