#include "clients/gui/state/track_tree.h"

#include <algorithm>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/hash/hash.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "present/display_text.h"
#include "present/wording/workers.h"
#include "util/text/file_name.h"
#include "util/text/units.h"
#include "util/text/utf8.h"

namespace tracectl::gui {
namespace {

// So that ranks can be compared at a glance, their call stacks start collapsed when there are more
// than a few, and each rank starts as one row when there are many.
constexpr size_t kMaxRanksWithStacks = 2;
constexpr size_t kMaxExpandedRanks = 8;
constexpr char kOtherProcesses[] = "other";
constexpr char kConstantCounters[] = "constant";
// A profiler writes a few events about itself, such as the start and the end of its recording,
// under processes of their own. Those would push the real work off the first screen, so a process
// goes under "other" if it has one of Kineto's pids for them, or else if it has only a handful of
// events and its file has many times as many.
constexpr absl::string_view kBookkeepingPids[] = {"Spans", "Traces", "-1"};
constexpr uint64_t kMaxBookkeepingEvents = 4;
constexpr uint64_t kMinWorkPerBookkeepingEvent = 50;
// Until it has this many samples, a live counter may be about to change.
constexpr uint64_t kSettledSamples = 10;

// The order of a process's tracks.
enum class Interest { kGpuMemory, kWork, kSparse, kLoss, kCounter, kConstant };

// The tracks of one rank, or those of one run and host that have no rank.
struct Owner {
  absl::string_view host;
  absl::flat_hash_set<absl::string_view> processes;
};

// What has to be known of all the tracks before any is placed.
struct Census {
  bool IsBookkeeping(const v1::Track& track) const {
    const uint64_t own = process_events.at(track.process_key());
    const uint64_t all = source_events.at(track.source_key());
    if (track.from_log() || track.device() == v1::DEVICE_GPU || own > all / 2) return false;
    const bool few = own <= kMaxBookkeepingEvents;
    return std::ranges::count(kBookkeepingPids, track.pid()) > 0 ||
           (few && track.pid().empty() && track.kind() == v1::EVENT_KIND_INSTANT &&
            own < all / 20) ||
           (few && all >= kMaxBookkeepingEvents * kMinWorkPerBookkeepingEvent);
  }

  Interest InterestOf(const v1::Track& track) const {
    const bool gpu = track.device() == v1::DEVICE_GPU;
    if (track.kind() == v1::EVENT_KIND_COUNTER) {
      if (IsLoss(track)) return Interest::kLoss;
      if (constant->contains(track.key()) && (!track.live() || track.events() >= kSettledSamples)) {
        return Interest::kConstant;
      }
      const bool above_threads = gpu && !gpu_processes.contains(track.process_key());
      return above_threads ? Interest::kGpuMemory : Interest::kCounter;
    }
    if (track.from_log() || gpu || sampled_processes.contains(track.process_key())) {
      return Interest::kWork;
    }
    const bool sparse =
        track.kind() == v1::EVENT_KIND_INSTANT ||
        (track.lanes() <= 1 && track.events() < process_events.at(track.process_key()) / 100);
    return sparse ? Interest::kSparse : Interest::kWork;
  }

  const absl::flat_hash_set<std::string>* constant = nullptr;
  absl::flat_hash_map<std::string, Owner> owners;
  absl::flat_hash_set<absl::string_view> runs;
  absl::flat_hash_set<absl::string_view> hosts;
  absl::flat_hash_set<absl::string_view> sampled_processes;
  absl::flat_hash_set<absl::string_view> gpu_processes;
  absl::flat_hash_map<absl::string_view, uint64_t> process_events;
  absl::flat_hash_map<absl::string_view, uint64_t> source_events;
};

std::string OwnerKey(const v1::Track& track) {
  return track.has_rank() ? absl::StrCat(track.run(), "\n", track.rank())
                          : absl::StrCat(track.run(), "\n\n", track.host());
}

std::string RanksNote(const TrackNode& host) {
  std::vector<int32_t> ranks;
  for (const TrackNode* child : host.children) {
    if (child->rank) ranks.push_back(*child->rank);
  }
  if (ranks.empty()) return "";
  std::ranges::sort(ranks);
  return NameRanks(ranks);
}

Census TakeCensus(const v1::ListTracksResponse& listed,
                  const absl::flat_hash_set<std::string>& constant) {
  Census census{.constant = &constant};
  for (const v1::Track& track : listed.tracks()) {
    // A rank's trace may name its host where its log does not; the rank must still be one group.
    Owner& owner = census.owners[OwnerKey(track)];
    if (owner.host.empty() || (!track.host().empty() && !track.from_log()))
      owner.host = track.host();
    owner.processes.insert(track.process_key());
    census.runs.insert(track.run());
    if (IsActivity(track)) census.sampled_processes.insert(track.process_key());
    if (track.device() == v1::DEVICE_GPU && track.kind() == v1::EVENT_KIND_SLICE) {
      census.gpu_processes.insert(track.process_key());
    }
    census.process_events[track.process_key()] += track.events();
    census.source_events[track.source_key()] += track.events();
  }
  for (const auto& [key, owner] : census.owners) {
    if (!owner.host.empty()) census.hosts.insert(owner.host);
  }
  return census;
}

// A log's file says more than the number that its rules gave it.
absl::string_view ProcessTitle(const v1::Track& track) {
  const bool nameless = track.process() == "unnamed" || track.process() == "process " + track.pid();
  if (!track.from_log() || !nameless) return track.process();
  return FileNameOf(track.source());
}

bool IsCounterNode(const TrackNode* node) {
  return node->track != nullptr && node->track->kind() == v1::EVENT_KIND_COUNTER;
}

// Sources keep the daemon's order, but for a log that tells the whole job's progress and names no
// rank. Within one, GPUs come before the threads that feed them, whose stacks can fill a screen.
std::vector<const v1::Track*> InOrderShown(const v1::ListTracksResponse& listed,
                                           const Census& census) {
  enum Part { kProgress, kRanks, kBookkeeping };
  absl::flat_hash_set<absl::string_view> progress;
  for (const v1::Track& track : listed.tracks()) {
    if (IsLoss(track) && !track.has_rank()) progress.insert(track.process_key());
  }
  std::vector<std::pair<std::tuple<int, Part, int, bool, int, Interest>, const v1::Track*>> placed;
  int run = 0;
  int source = 0;
  int process = 0;
  for (const v1::Track& track : listed.tracks()) {
    const v1::Track& before = placed.empty() ? track : *placed.back().second;
    run += before.run() != track.run();
    source += before.source_key() != track.source_key() || before.rank() != track.rank();
    process += before.process_key() != track.process_key();
    const Part part = census.IsBookkeeping(track)              ? kBookkeeping
                      : progress.contains(track.process_key()) ? kProgress
                                                               : kRanks;
    const bool later = !census.gpu_processes.contains(track.process_key()) && !track.from_log();
    placed.push_back({{run, part, source, later, process, census.InterestOf(track)}, &track});
  }
  std::ranges::stable_sort(placed, {}, &decltype(placed)::value_type::first);
  std::vector<const v1::Track*> tracks;
  tracks.reserve(placed.size());
  for (const auto& [place, track] : placed) tracks.push_back(track);
  return tracks;
}

}  // namespace

TrackTree::TrackTree(v1::ListTracksResponse listed, const TrackFacts& facts)
    : listed_(std::move(listed)) {
  using enum TrackNode::Kind;
  const Census census = TakeCensus(listed_, facts.constant);
  absl::flat_hash_map<absl::string_view, const Recording*> recordings;
  for (const Recording& recording : facts.apart) {
    for (const std::string& key : recording.source_keys) recordings[key] = &recording;
  }
  // Nodes point at each other, so they must never move. A track brings at most six groups.
  nodes_.reserve(7 * static_cast<size_t>(listed_.tracks_size()));
  std::vector<TrackNode*> sampled;
  for (const v1::Track* track : InOrderShown(listed_, census)) {
    const Owner& owner = census.owners.at(OwnerKey(*track));
    TrackNode* group = nullptr;
    if (census.runs.size() > 1) group = Group(group, kRun, track->run(), track->run());
    if (const auto found = recordings.find(track->source_key()); found != recordings.end()) {
      const Recording& recording = *found->second;
      group = Group(group, kRecording, recording.title, recording.source_keys.front());
      group->alignment_ns = recording.alignment_ns;
    }
    const std::string rank_title = track->has_rank() ? absl::StrCat("rank ", track->rank()) : "";
    if (census.IsBookkeeping(*track)) {
      TrackNode* node = AddTrack(Group(group, kLeftovers, kOtherProcesses, ""), *track, owner.host);
      node->note = !rank_title.empty() ? rank_title : EscapeControls(track->process());
      if (track->has_rank()) node->rank = track->rank();
      continue;
    }
    if (census.hosts.size() > 1 && !owner.host.empty())
      group = Group(group, kHost, owner.host, owner.host);
    if (track->has_rank()) {
      group = Group(group, kRank, rank_title, rank_title);
      group->rank = track->rank();
    }
    // A rank's few lines in some log need no heading of their own.
    const bool lone = track->has_rank() && track->from_log() &&
                      track->kind() == v1::EVENT_KIND_INSTANT &&
                      track->events() == census.process_events.at(track->process_key());
    if (!lone && (!track->has_rank() || owner.processes.size() > 1)) {
      group = Group(group, kProcess, ProcessTitle(*track), track->process_key());
    }
    const bool is_constant = census.InterestOf(*track) == Interest::kConstant;
    if (is_constant) group = Group(group, kLeftovers, kConstantCounters, track->process_key());
    TrackNode* node = AddTrack(group, *track, owner.host);
    node->starts_collapsed |= is_constant;
    if (lone) node->note = EscapeControls(ProcessTitle(*track));
    if (facts.undated_shift_ns != 0 && HasUndatedEvents(*track)) {
      node->undated_shift_ns = facts.undated_shift_ns;
      if (node->note.empty()) node->note = "undated";
    }
    if (census.sampled_processes.contains(track->process_key())) sampled.push_back(node);
  }
  for (TrackNode* node : sampled) {
    node->starts_collapsed = IsCounterNode(node) || ranks_.size() > kMaxRanksWithStacks;
  }
  std::ranges::stable_sort(roots_, std::greater(), &TrackNode::alignment_ns);
  Annotate(/*compared=*/ranks_.size() > kMaxRanksWithStacks || facts.apart.size() > 1);
  groups_.clear();
  path_uses_.clear();
}

TrackNode* TrackTree::Add(TrackNode* parent, TrackNode::Kind kind, absl::string_view title) {
  TrackNode& node = nodes_.emplace_back();
  node.kind = kind;
  node.title = EscapeControls(title);
  node.path = parent != nullptr ? absl::StrCat(parent->path, "/", node.title) : node.title;
  if (const int uses = ++path_uses_[node.path]; uses > 1) absl::StrAppend(&node.path, "#", uses);
  node.parent = parent;
  if (parent != nullptr) {
    node.rank = parent->rank;
    node.alignment_ns = parent->alignment_ns;
  }
  (parent != nullptr ? parent->children : roots_).push_back(&node);
  if (kind == TrackNode::Kind::kRank) ranks_.push_back(&node);
  return &node;
}

TrackNode* TrackTree::Group(TrackNode* parent, TrackNode::Kind kind, absl::string_view title,
                            absl::string_view key) {
  TrackNode*& group = groups_[{parent, absl::StrCat(static_cast<int>(kind), key)}];
  if (group == nullptr) group = Add(parent, kind, title);
  return group;
}

TrackNode* TrackTree::AddTrack(TrackNode* parent, const v1::Track& track, absl::string_view host) {
  TrackNode* node = Add(parent, TrackNode::Kind::kTrack, track.name());
  node->track = &track;
  node->track_id = absl::HashOf(track.key());
  node->search_text = FoldCase(absl::StrCat(node->path, "\n", host, "\n", track.process()));
  if (track.async()) node->note = "async";
  if (track.kind() == v1::EVENT_KIND_INSTANT) node->note = "marks";
  // Two samples make no curve.
  node->starts_collapsed = IsCounterNode(node) && track.events() <= 2 && !track.live();
  tracks_by_key_[track.key()] = node;
  return node;
}

void TrackTree::Annotate(bool compared) {
  for (TrackNode& node : nodes_) {
    if (node.kind == TrackNode::Kind::kHost) node.note = RanksNote(node);
    if (node.kind == TrackNode::Kind::kRank) {
      node.starts_collapsed = ranks_.size() > kMaxExpandedRanks;
    }
    if (node.kind == TrackNode::Kind::kLeftovers) {
      node.starts_collapsed = true;
      node.note =
          CountOf(std::ssize(node.children), IsCounterNode(node.children[0]) ? "counter" : "track");
    }
    if (node.kind == TrackNode::Kind::kProcess) {
      const auto work = std::ranges::find_if(node.children, [](const TrackNode* child) {
        return child->track != nullptr && !IsCounterNode(child);
      });
      const v1::Track& first = *FirstTrack(work != node.children.end() ? **work : node).track;
      const bool gpu = first.device() == v1::DEVICE_GPU;
      const char* sort = first.from_log() ? "log" : gpu ? "GPU" : "CPU";
      if (!absl::StrContains(node.title, sort)) node.note = sort;
      // A sampled rank's own tracks are collapsed instead, and a launcher's samples tell little.
      const bool sampled = std::ranges::any_of(node.children, [](const TrackNode* child) {
        return child->track != nullptr && IsActivity(*child->track);
      });
      if (sampled && !node.rank) node.note = "pid " + EscapeControls(first.pid());
      node.starts_collapsed =
          sampled ? !node.rank && !ranks_.empty()
                  : !first.from_log() && !gpu && compared && ranks_.size() <= kMaxExpandedRanks;
    }
  }
}

const TrackNode* TrackTree::FindPath(absl::string_view path) const {
  const auto found = std::ranges::find(nodes_, path, &TrackNode::path);
  return found == nodes_.end() ? nullptr : &*found;
}

const TrackNode* TrackTree::FindTrack(absl::string_view key) const {
  const auto found = tracks_by_key_.find(key);
  return found == tracks_by_key_.end() ? nullptr : found->second;
}

const TrackNode* TrackTree::FindRank(int32_t rank) const {
  const auto found = std::ranges::find(ranks_, rank, &TrackNode::rank);
  return found == ranks_.end() ? nullptr : *found;
}

const TrackNode& FirstTrack(const TrackNode& node) {
  return node.track != nullptr ? node : FirstTrack(*node.children.front());
}

bool HasUndatedEvents(const v1::Track& track) {
  return track.from_log() && track.has_extent() && track.extent().first_ns() < kEarliestDateNs;
}

bool IsLoss(const v1::Track& track) {
  return track.kind() == v1::EVENT_KIND_COUNTER && track.name() == "loss";
}

bool IsActivity(const v1::Track& track) { return !track.from_log() && track.tid() == "activity"; }

std::string Breadcrumb(const TrackNode& node) {
  return node.parent == nullptr ? "" : FullTitle(*node.parent);
}

std::string FullTitle(const TrackNode& node) {
  const std::string above = Breadcrumb(node);
  return absl::StrCat(above, above.empty() ? "" : " › ", node.title);
}

}  // namespace tracectl::gui
