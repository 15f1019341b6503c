#include "clients/gui/state/track_tree.h"

#include <algorithm>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/hash/hash.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "present/display_text.h"
#include "util/text/ranks.h"
#include "util/text/utf8.h"

namespace tracectl::gui {
namespace {

// So that ranks can be compared at a glance, their call stacks start collapsed when there are more
// than a few, and each rank starts as one row when there are many.
constexpr size_t kMaxRanksWithStacks = 2;
constexpr size_t kMaxExpandedRanks = 8;
constexpr char kOtherProcesses[] = "other";
// A profiler writes a few events about itself, such as the start and the end of its recording,
// under processes of their own. Those would push the real work off the first screen, so a process
// goes under "other" if it has only a handful of events, and its file has many times as many.
constexpr uint64_t kMaxBookkeepingEvents = 4;
constexpr uint64_t kMinWorkPerBookkeepingEvent = 50;

// The tracks of one rank, or those of one run and host that have no rank.
struct Owner {
  absl::string_view host;
  absl::flat_hash_set<absl::string_view> processes;
};

// What has to be known of all the tracks before any is placed.
struct Census {
  bool IsBookkeeping(const v1::Track& track) const {
    return !track.from_log() && track.device() != v1::DEVICE_GPU &&
           process_events.at(track.process_key()) <= kMaxBookkeepingEvents &&
           source_events.at(track.source_key()) >=
               kMaxBookkeepingEvents * kMinWorkPerBookkeepingEvent;
  }

  absl::flat_hash_map<std::string, Owner> owners;
  absl::flat_hash_set<absl::string_view> runs;
  absl::flat_hash_set<absl::string_view> hosts;
  absl::flat_hash_set<absl::string_view> sampled_processes;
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
  return absl::StrCat(ranks.size() == 1 ? "rank " : "ranks ", FormatRanks(ranks));
}

Census TakeCensus(const v1::ListTracksResponse& listed) {
  Census census;
  for (const v1::Track& track : listed.tracks()) {
    // A rank's trace may name its host where its log does not; the rank must still be one group.
    Owner& owner = census.owners[OwnerKey(track)];
    if (owner.host.empty() || (!track.host().empty() && !track.from_log()))
      owner.host = track.host();
    owner.processes.insert(track.process_key());
    census.runs.insert(track.run());
    if (IsActivity(track)) census.sampled_processes.insert(track.process_key());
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
  return absl::string_view(track.source()).substr(track.source().rfind('/') + 1);
}

bool IsCounterNode(const TrackNode* node) {
  return node->track != nullptr && node->track->kind() == v1::EVENT_KIND_COUNTER;
}

void PutLossBeforeOtherCounters(std::vector<const TrackNode*>& children) {
  const auto first = std::ranges::find_if(children, IsCounterNode);
  const auto loss = std::find_if(first, children.end(), [](const TrackNode* node) {
    return node->track != nullptr && IsLoss(*node->track);
  });
  if (loss != children.end()) std::rotate(first, loss, loss + 1);
}

}  // namespace

TrackTree::TrackTree(v1::ListTracksResponse listed) : listed_(std::move(listed)) {
  using enum TrackNode::Kind;
  const Census census = TakeCensus(listed_);
  std::vector<const v1::Track*> tracks(listed_.tracks().pointer_begin(),
                                       listed_.tracks().pointer_end());
  std::ranges::stable_partition(
      tracks, [&](const v1::Track* track) { return !census.IsBookkeeping(*track); });
  // Nodes point at each other, so they must never move. A track brings at most four groups.
  nodes_.reserve(5 * tracks.size());
  std::vector<TrackNode*> sampled;
  for (const v1::Track* track : tracks) {
    const Owner& owner = census.owners.at(OwnerKey(*track));
    TrackNode* group = nullptr;
    if (census.runs.size() > 1) group = Group(group, kRun, track->run(), track->run());
    if (census.hosts.size() > 1 && !owner.host.empty())
      group = Group(group, kHost, owner.host, owner.host);
    if (track->has_rank()) {
      const std::string title = absl::StrCat("rank ", track->rank());
      group = Group(group, kRank, title, title);
      group->rank = track->rank();
    }
    if (census.IsBookkeeping(*track)) {
      group = Group(group, kProcess, kOtherProcesses, "");
      group->starts_collapsed = true;
      AddTrack(group, *track, owner.host)->note = EscapeControls(track->process());
      continue;
    }
    if (!track->has_rank() || owner.processes.size() > 1) {
      group = Group(group, kProcess, ProcessTitle(*track), track->process_key());
    }
    TrackNode* node = AddTrack(group, *track, owner.host);
    if (census.sampled_processes.contains(track->process_key())) sampled.push_back(node);
  }
  for (TrackNode* node : sampled) {
    node->starts_collapsed = IsCounterNode(node) || ranks_.size() > kMaxRanksWithStacks;
  }
  Annotate();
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
  if (parent != nullptr) node.rank = parent->rank;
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

void TrackTree::Annotate() {
  for (TrackNode& node : nodes_) {
    if (node.kind == TrackNode::Kind::kHost) node.note = RanksNote(node);
    if (node.kind == TrackNode::Kind::kRank) {
      node.starts_collapsed = ranks_.size() > kMaxExpandedRanks;
    }
    PutLossBeforeOtherCounters(node.children);
    if (node.kind == TrackNode::Kind::kProcess && !node.starts_collapsed) {
      const v1::Track& first = *node.children.front()->track;
      const bool gpu = first.device() == v1::DEVICE_GPU;
      const char* sort = first.from_log() ? "log" : gpu ? "GPU" : "CPU";
      if (!absl::StrContains(node.title, sort)) node.note = sort;
      // A sampled rank's own tracks are collapsed instead, and a launcher's samples tell little.
      const bool sampled = std::ranges::any_of(
          node.children, [](const TrackNode* child) { return IsActivity(*child->track); });
      node.starts_collapsed = sampled ? !node.rank && !ranks_.empty()
                                      : !first.from_log() && !gpu &&
                                            ranks_.size() > kMaxRanksWithStacks &&
                                            ranks_.size() <= kMaxExpandedRanks;
    }
  }
}

const TrackNode* TrackTree::FindTrack(absl::string_view key) const {
  const auto found = tracks_by_key_.find(key);
  return found == tracks_by_key_.end() ? nullptr : found->second;
}

const TrackNode* TrackTree::FindRank(int32_t rank) const {
  const auto found = std::ranges::find(ranks_, rank, &TrackNode::rank);
  return found == ranks_.end() ? nullptr : *found;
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
