#include "daemon/ingest/trace/track_table.h"

#include <numeric>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "daemon/formats/chrome_json/producers.h"
#include "util/text/decimal.h"

namespace tracectl {
namespace {

// One id is written as 7, "7" and "07".
std::string CanonicalId(absl::string_view id) {
  int64_t number = 0;
  return absl::SimpleAtoi(id, &number) ? absl::StrCat(number) : std::string(id);
}

bool IsThreadRole(TrackRole role) {
  return role == TrackRole::kSlices || role == TrackRole::kInstants;
}

// Kineto names every process after the program, and tells them apart by labels such as "GPU 0".
std::string ProcessName(absl::string_view name, absl::string_view labels) {
  if (absl::StrContains(name, labels)) return std::string(name);
  return name.empty() ? std::string(labels) : absl::StrCat(name, " (", labels, ")");
}

}  // namespace

std::optional<TrackMetadata> TrackMetadata::From(const TraceEvent& event) {
  TrackMetadata metadata = {.pid = std::string(event.pid)};
  absl::string_view topic = event.name;
  if (absl::ConsumePrefix(&topic, "thread_")) {
    metadata.tid = std::string(event.tid);
  } else if (!absl::ConsumePrefix(&topic, "process_")) {
    return std::nullopt;
  }
  if (topic == "name") {
    metadata.name = std::string(absl::StripTrailingAsciiWhitespace(event.Field("name")));
    // tracectl's own output adds these.
    metadata.host = std::string(event.Field("host"));
    if (int32_t rank = 0; absl::SimpleAtoi(event.Field("rank"), &rank) && rank >= 0) {
      metadata.rank = rank;
    }
    if (event.Field("device") == "cpu") metadata.device = Device::kCpu;
    if (event.Field("device") == "gpu") metadata.device = Device::kGpu;
  } else if (topic == "labels") {
    metadata.labels = std::string(event.Field("labels"));
  } else if (topic == "sort_index") {
    metadata.sort_index = ParseDecimal(event.Field("sort_index"), 0);
  } else {
    return std::nullopt;
  }
  return metadata;
}

uint32_t TrackTable::InternOwner(absl::string_view pid, absl::string_view name) {
  const uint32_t owner = owner_keys_.Intern({name, CanonicalId(pid)});
  if (owner == owners_.size()) {
    owners_.emplace_back();
    name_bytes_ += pid.size() + name.size();
  }
  return owner;
}

void TrackTable::Rename(std::string& name, const std::string& new_name) {
  if (new_name.empty()) return;
  name_bytes_ += new_name.size() - name.size();
  name = new_name;
}

uint32_t TrackTable::Intern(TrackRole role, absl::string_view pid, absl::string_view name) {
  const uint32_t owner =
      IsThreadRole(role) ? InternOwner(pid, CanonicalId(name)) : InternOwner(pid, name);
  uint32_t& track = owners_[owner].tracks[static_cast<size_t>(role)];
  if (track == kNoTrack) {
    track = tracks_.size();
    tracks_.push_back({owner, role});
  }
  return track;
}

void TrackTable::AddMetadata(const TrackMetadata& metadata) {
  if (metadata.tid) {
    Owner& thread = owners_[InternOwner(metadata.pid, CanonicalId(*metadata.tid))];
    Rename(thread.thread_name, metadata.name);
    if (metadata.sort_index) thread.sort_index = *metadata.sort_index;
    if (metadata.device) thread.device = metadata.device;
    return;
  }
  auto& [process, labels] = processes_[CanonicalId(metadata.pid)];
  Rename(process.pid, CanonicalId(metadata.pid));
  Rename(process.name, metadata.name);
  Rename(labels, metadata.labels);
  Rename(process.host, metadata.host);
  if (metadata.rank) process.rank = metadata.rank;
  if (metadata.sort_index) process.sort_index = *metadata.sort_index;
}

TrackPlan TrackTable::Plan(const TraceNotes& notes) const {
  TrackPlan plan;
  plan.stored_index.assign(tracks_.size(), TrackPlan::kNotStored);
  absl::flat_hash_map<absl::string_view, uint32_t> process_indexes;
  const ProcessEntry undescribed;
  std::vector<uint32_t> order(tracks_.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](uint32_t i) { return tracks_[i].first_ordinal; });
  for (const uint32_t i : order) {
    const Entry& entry = tracks_[i];
    if (entry.first_ordinal == kNoEvent) break;
    // An export already holds the memory counters that were selected.
    if (entry.role == TrackRole::kMemory && notes.own_output) continue;
    const absl::string_view pid = owner_keys_[entry.owner].category;
    const auto described = processes_.find(pid);
    const ProcessEntry& known = described == processes_.end() ? undescribed : described->second;
    const auto [index, is_new] = process_indexes.emplace(pid, plan.layout.processes.size());
    if (is_new) {
      Process& process = plan.layout.processes.emplace_back(known.process);
      process.pid = std::string(pid);
      process.name = ProcessName(known.process.name, known.labels);
      if (process.host.empty()) process.host = notes.host;
      if (!process.rank) process.rank = notes.rank;
      if (plan.producer.empty()) plan.producer = ProducerOfProcess(known.process.name);
    }
    plan.stored_index[i] = plan.layout.tracks.size();
    plan.layout.tracks.emplace_back(Describe(entry, known)).process = index->second;
  }
  return plan;
}

Track TrackTable::Describe(const Entry& entry, const ProcessEntry& process) const {
  const std::string name(owner_keys_[entry.owner].name);
  Track track = {.device = DeviceOf(entry, process)};
  if (IsThreadRole(entry.role)) {
    track.kind = entry.role == TrackRole::kSlices ? EventKind::kSlice : EventKind::kInstant;
    track.tid = name;
    track.name = owners_[entry.owner].thread_name;
    track.sort_index = owners_[entry.owner].sort_index;
  } else {
    track.async = entry.role == TrackRole::kAsync;
    track.kind = track.async ? EventKind::kSlice : EventKind::kCounter;
    track.name = track.async && name.empty() ? "async" : name;
  }
  return track;
}

// Categories come before names, because some traces put Python frames under a GPU's pid.
Device TrackTable::DeviceOf(const Entry& entry, const ProcessEntry& process) const {
  const Owner& owner = owners_[entry.owner];
  if (owner.device) return *owner.device;
  int64_t gpu_lead = entry.gpu_lead;
  if (const uint32_t slices = owner.tracks[static_cast<size_t>(TrackRole::kSlices)];
      gpu_lead == 0 && slices != kNoTrack) {
    gpu_lead = tracks_[slices].gpu_lead;
  }
  if (gpu_lead != 0) return gpu_lead > 0 ? Device::kGpu : Device::kCpu;
  const auto [name, pid, no_role] = owner_keys_[entry.owner];
  const absl::string_view names[] = {name, owner.thread_name, pid, process.process.name,
                                     process.labels};
  return std::ranges::any_of(names, NamesAccelerator) ? Device::kGpu : Device::kCpu;
}

}  // namespace tracectl
