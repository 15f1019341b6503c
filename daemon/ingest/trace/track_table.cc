#include "daemon/ingest/trace/track_table.h"

#include "absl/container/flat_hash_map.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "daemon/formats/trace/profilers.h"

namespace tracectl {
namespace {

const Description& Undescribed() {
  static const auto* const nothing = new Description;
  return *nothing;
}

// One id is written as 7, "7" and "07".
std::string CanonicalId(absl::string_view id) {
  int64_t number = 0;
  return absl::SimpleAtoi(id, &number) ? absl::StrCat(number) : std::string(id);
}

bool IsThread(TrackType type) { return type == TrackType::kSlices || type == TrackType::kInstants; }

// Kineto names every process after the program, and tells them apart by labels such as "GPU 0".
std::string ProcessName(absl::string_view name, absl::string_view label) {
  if (absl::StrContains(name, label)) return std::string(name);
  return name.empty() ? std::string(label) : absl::StrCat(name, " (", label, ")");
}

Process ProcessOf(absl::string_view pid, const Description& known, const TraceFacts& facts) {
  return {.pid = known.shown_id.empty() ? std::string(pid) : known.shown_id,
          .name = ProcessName(known.name, known.label),
          .host = known.host.empty() ? facts.host : known.host,
          .rank = known.rank ? known.rank : facts.rank,
          .local_rank = known.local_rank,
          .sort_index = known.sort_index.value_or(0),
          .logged = known.logged,
          .origin = known.origin};
}

}  // namespace

uint32_t TrackTable::InternOwner(absl::string_view pid, absl::string_view name) {
  const uint32_t owner = owner_keys_.Intern({name, CanonicalId(pid)});
  if (owner == owners_.size()) {
    owners_.emplace_back();
    name_bytes_ += pid.size() + name.size();
  }
  return owner;
}

uint32_t TrackTable::Intern(TrackType type, absl::string_view pid, absl::string_view name) {
  const uint32_t owner =
      IsThread(type) ? InternOwner(pid, CanonicalId(name)) : InternOwner(pid, name);
  uint32_t& track = owners_[owner].tracks[static_cast<size_t>(type)];
  if (track == kNoTrack) {
    track = tracks_.size();
    tracks_.push_back({owner, type});
  }
  return track;
}

uint32_t TrackTable::MoveToStack(uint32_t async_track, uint32_t stack, uint64_t ordinal) {
  const Label key = owner_keys_[tracks_[async_track].owner];
  const uint32_t track =
      Intern(TrackType::kSlices, key.category,
             absl::StrCat(key.name.empty() ? "async" : key.name, " #", stack + 1));
  --tracks_[async_track].events;
  AddEvent(track, ordinal, std::nullopt);
  tracks_[track].gpu_lead = tracks_[async_track].gpu_lead;
  return track;
}

void TrackTable::Describe(absl::string_view pid, const std::optional<std::string>& tid,
                          const Description& description) {
  if (tid) {
    std::unique_ptr<Description>& thread = owners_[InternOwner(pid, CanonicalId(*tid))].thread;
    if (thread == nullptr) thread = std::make_unique<Description>();
    return Update(*thread, description);
  }
  const auto [process, is_new] = processes_.try_emplace(CanonicalId(pid));
  if (is_new) name_bytes_ += pid.size();
  Update(process->second, description);
}

void TrackTable::Update(Description& known, const Description& news) {
  for (const auto text : {&Description::name, &Description::shown_id, &Description::label,
                          &Description::host, &Description::origin}) {
    if ((news.*text).empty()) continue;
    name_bytes_ += (news.*text).size() - (known.*text).size();
    known.*text = news.*text;
  }
  if (news.sort_index) known.sort_index = news.sort_index;
  if (news.device) known.device = news.device;
  if (news.rank) known.rank = news.rank;
  if (news.local_rank) known.local_rank = news.local_rank;
  known.logged |= news.logged;
}

TrackPlan TrackTable::Plan(const TraceFacts& facts) const {
  std::vector<uint32_t> order;
  for (uint32_t i = 0; i < tracks_.size(); ++i) {
    if (tracks_[i].events > 0) order.push_back(i);
  }
  std::ranges::sort(order, {}, [&](uint32_t i) {
    return std::pair(tracks_[i].first_ordinal, tracks_[i].type);  // A moved event counts twice.
  });
  TrackPlan plan = {.stored_index = std::vector<uint32_t>(tracks_.size())};
  absl::flat_hash_map<absl::string_view, uint32_t> process_indexes;
  for (const uint32_t i : order) {
    const absl::string_view pid = owner_keys_[tracks_[i].owner].category;
    const auto described = processes_.find(pid);
    const Description& process = described == processes_.end() ? Undescribed() : described->second;
    const auto [index, is_new] = process_indexes.emplace(pid, plan.layout.processes.size());
    if (is_new) plan.layout.processes.push_back(ProcessOf(pid, process, facts));
    plan.stored_index[i] = plan.layout.tracks.size();
    plan.layout.tracks.emplace_back(TrackOf(tracks_[i], process)).process = index->second;
  }
  return plan;
}

Track TrackTable::TrackOf(const Entry& entry, const Description& process) const {
  const std::string name(owner_keys_[entry.owner].name);
  const Owner& owner = owners_[entry.owner];
  const Description& thread = owner.thread ? *owner.thread : Undescribed();
  Track track = {.device = DeviceOf(entry, thread, process)};
  if (IsThread(entry.type)) {
    track.kind = entry.type == TrackType::kSlices ? EventKind::kSlice : EventKind::kInstant;
    track.tid = thread.shown_id.empty() ? name : thread.shown_id;
    track.name = thread.name;
    track.sort_index = thread.sort_index.value_or(0);
  } else {
    track.async = entry.type == TrackType::kAsync;
    track.kind = track.async ? EventKind::kSlice : EventKind::kCounter;
    track.name = track.async && name.empty() ? "async" : name;
  }
  return track;
}

// Categories come before names, because some traces put Python frames under a GPU's pid.
Device TrackTable::DeviceOf(const Entry& entry, const Description& thread,
                            const Description& process) const {
  if (const auto stated = thread.device ? thread.device : process.device) return *stated;
  int64_t gpu_lead = entry.gpu_lead;
  if (const uint32_t slices = owners_[entry.owner].tracks[static_cast<size_t>(TrackType::kSlices)];
      gpu_lead == 0 && slices != kNoTrack) {
    gpu_lead = tracks_[slices].gpu_lead;
  }
  if (gpu_lead != 0) return gpu_lead > 0 ? Device::kGpu : Device::kCpu;
  const Label key = owner_keys_[entry.owner];
  const absl::string_view names[] = {key.name, thread.name, key.category, process.name,
                                     process.label};
  return std::ranges::any_of(names, NamesAccelerator) ? Device::kGpu : Device::kCpu;
}

}  // namespace tracectl
