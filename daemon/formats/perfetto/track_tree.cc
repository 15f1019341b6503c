#include "daemon/formats/perfetto/track_tree.h"

#include <algorithm>
#include <vector>

#include "absl/strings/str_cat.h"
#include "daemon/formats/perfetto/schema.h"
#include "daemon/formats/protobuf/fields.h"
#include "daemon/formats/trace/profilers.h"
#include "util/text/utf8.h"

namespace tracectl::perfetto {
namespace {

// Deeper tracks, and those that are their own ancestors, count as having no parent.
constexpr int kMaxTrackDepth = 64;
// What a map takes for an entry, beside its text.
constexpr size_t kTrackEntryBytes = 256;

TrackTree::Counter CounterIn(absl::string_view descriptor, TrackTree::Counter counter) {
  for (const wire::Field& field : wire::Fields(descriptor)) {
    if (field.value == 0) continue;
    if (field.id == CounterDescriptor::kBuiltInType) counter.built_in = true;
    if (field.id == CounterDescriptor::kMultiplier) counter.multiplier = field.integer();
    // Its writer describes it again whenever it starts from zero.
    if (field.id == CounterDescriptor::kIncremental) counter.total = 0;
  }
  return counter;
}

std::string TrackName(absl::string_view bytes) {
  return ValidUtf8Prefix(bytes, kMaxTrackNameBytes);
}

}  // namespace

void TrackTree::Rename(std::string& name, absl::string_view bytes) {
  if (bytes.empty() || bytes == name) return;
  bytes_ -= name.size();
  name = TrackName(bytes);
  bytes_ += name.size();
}

TrackTree::Node& TrackTree::NodeOf(uint64_t uuid) {
  const auto [node, is_new] = nodes_.try_emplace(uuid);
  if (is_new) bytes_ += kTrackEntryBytes;
  return node->second;
}

void TrackTree::AddDescriptor(uint32_t machine, absl::string_view descriptor) {
  const uint64_t uuid = wire::Find(descriptor, TrackDescriptor::kUuid).value;
  Node& node = NodeOf(uuid);
  node.machine = machine;
  for (const wire::Field& field : wire::Fields(descriptor)) {
    switch (field.id) {
      case TrackDescriptor::kName:
      case TrackDescriptor::kStaticName:
      case TrackDescriptor::kAtraceName:
        Rename(node.name, field.bytes);
        break;
      case TrackDescriptor::kParentUuid:
        node.parent = field.value;
        break;
      case TrackDescriptor::kProcess:
        ReadProcess(field.bytes, node);
        break;
      case TrackDescriptor::kThread:
        ReadThread(field.bytes, node);
        break;
      case TrackDescriptor::kCounter:
        node.counter = CounterIn(field.bytes, node.counter);
        break;
      case TrackDescriptor::kOrderRank:
        node.order = static_cast<int32_t>(field.value);
        break;
      case TrackDescriptor::kMergeBehavior:
        if (field.value == TrackDescriptor::kMergeNever) Rename(node.merge_key, absl::StrCat(uuid));
        break;
      case TrackDescriptor::kMergeKey:
        Rename(node.merge_key, field.bytes);
        break;
      case TrackDescriptor::kMergeNumber:
        Rename(node.merge_key, absl::StrCat("#", field.value));
        break;
      default:
        break;
    }
  }
}

// Of the command line only the program is kept, because arguments can hold secrets.
void TrackTree::ReadProcess(absl::string_view descriptor, Node& node) {
  node.pid = wire::Find(descriptor, ProcessDescriptor::kPid).integer();
  Description& process = processes_[AddProcess(node.machine, *node.pid)].description;
  if (process.name.empty()) {
    const absl::string_view program = wire::Find(descriptor, ProcessDescriptor::kCommandLine).bytes;
    Rename(process.name, node.name.empty() ? program.substr(0, program.find(' ')) : node.name);
  }
  Rename(process.name, wire::Find(descriptor, ProcessDescriptor::kName).bytes);
  Rename(process.label, wire::Find(descriptor, ProcessDescriptor::kLabel).bytes);
}

void TrackTree::ReadThread(absl::string_view descriptor, Node& node) {
  node.pid = wire::Find(descriptor, ThreadDescriptor::kPid).integer();
  node.tid = wire::Find(descriptor, ThreadDescriptor::kTid).integer();
  Rename(node.name, wire::Find(descriptor, ThreadDescriptor::kName).bytes);
}

void TrackTree::NameMachine(uint32_t machine, absl::string_view name) {
  if (name.empty()) return;
  if (!machine_names_.contains(machine)) bytes_ += kTrackEntryBytes;
  Rename(machine_names_[machine], name);
}

std::string TrackTree::AddProcess(std::string pid, ProcessEntry entry) {
  const size_t size = kTrackEntryBytes + pid.size() + entry.description.name.size();
  if (processes_.try_emplace(pid, std::move(entry)).second) bytes_ += size;
  return pid;
}

std::string TrackTree::AddProcess(uint32_t machine, int64_t pid) {
  return AddProcess(absl::StrCat(machine, ":", pid), {machine, {.shown_id = absl::StrCat(pid)}});
}

std::string TrackTree::AddGpu(uint32_t machine, absl::string_view owner, absl::string_view number) {
  return AddProcess(absl::StrCat(machine, ":", owner, ":gpu ", number),
                    {machine,
                     {.name = absl::StrCat("GPU ", number),
                      .shown_id = std::string(number),
                      .sort_index = 1,
                      .device = Device::kGpu}});
}

const Place& TrackTree::Intern(const std::string& pid, const std::string& tid) {
  const auto [place, is_new] = places_.try_emplace({pid, tid}, pid, tid);
  if (is_new) bytes_ += kTrackEntryBytes + 2 * (pid.size() + tid.size());
  return place->second;
}

TrackTree::Node& TrackTree::Resolve(uint64_t uuid, int depth) {
  Node& node = NodeOf(uuid);
  if (node.place != nullptr) return node;
  if (node.pid) {
    node.place = &Intern(AddProcess(node.machine, *node.pid),
                         node.tid ? absl::StrCat(*node.tid) : "process");
    return node;
  }

  const bool has_parent = node.parent != 0 && depth < kMaxTrackDepth;
  const Place* parent = has_parent ? Resolve(node.parent, depth + 1).place : nullptr;
  std::string key = node.merge_key.empty() ? node.name : node.merge_key;
  if (key.empty() && parent == nullptr) key = absl::StrCat(uuid);
  const auto [sibling, is_new] = siblings_.try_emplace({parent, key});
  if (is_new) {
    bytes_ += kTrackEntryBytes + key.size();
    const std::string tid = absl::StrCat("track ", siblings_.size());
    // A track at the top stands for a process, such as "GPU 0 Counters".
    std::string pid = parent != nullptr ? parent->pid : AddProcess(tid, {node.machine});
    if (const absl::string_view gpu = GpuOfQueue(node.name); !gpu.empty()) {
      pid = AddGpu(node.machine, pid, gpu);
    }
    sibling->second = &Intern(pid, tid);
  }
  node.place = sibling->second;
  return node;
}

std::pair<const Place*, TrackTree::Counter*> TrackTree::PlaceOfSamples(uint64_t uuid) {
  Node& node = NodeOf(uuid);
  if (node.samples == nullptr) {
    std::string name = node.name.empty() ? absl::StrCat("counter ", uuid) : node.name;
    const Node& owner = Resolve(node.parent != 0 ? node.parent : uuid, 0);
    // Counters are told apart by their process and name alone.
    if (node.parent != 0 && (owner.tid || (!owner.pid && owner.parent != 0))) {
      name = absl::StrCat(owner.name, owner.tid ? absl::StrCat(" ", *owner.tid) : "", " ", name);
    }
    node.samples = &Intern(owner.place->pid, name);
  }
  return {node.samples, &node.counter};
}

const Place& TrackTree::PlaceOnGpu(uint32_t machine, uint64_t gpu, absl::string_view name) {
  const auto [known, is_new] = gpu_places_.try_emplace({machine, gpu, std::string(name)});
  if (is_new) {
    bytes_ += kTrackEntryBytes + name.size();
    known->second = &Intern(AddGpu(machine, "", absl::StrCat(gpu)), TrackName(name));
  }
  return *known->second;
}

void TrackTree::Describe(TraceBuilder& builder) const {
  for (const auto& [pid, process] : processes_) {
    Description description = process.description;
    const auto host = machine_names_.find(process.machine);
    if (host != machine_names_.end()) description.host = host->second;
    builder.events().DescribeProcess(pid, std::move(description));
  }
  for (const auto& [key, place] : gpu_places_) {
    builder.events().DescribeThread(place->pid, place->tid, {.name = place->tid});
  }
  // Where tracks were merged the last name counts, so the order must not be that of the hashes.
  std::vector<uint64_t> uuids;
  for (const auto& [uuid, node] : nodes_) {
    if (node.place != nullptr) uuids.push_back(uuid);
  }
  std::ranges::sort(uuids);
  for (const uint64_t uuid : uuids) {
    const Node& node = nodes_.at(uuid);
    const auto& [pid, tid] = *node.place;
    const bool has_own_name = node.tid || !node.name.empty();
    builder.events().DescribeThread(
        pid, tid, {.name = has_own_name ? node.name : tid, .sort_index = node.order});
    if (pid == tid) builder.events().DescribeProcess(pid, {.name = node.name});
  }
}

}  // namespace tracectl::perfetto
