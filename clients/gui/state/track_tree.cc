#include "clients/gui/state/track_tree.h"

#include <algorithm>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/hash/hash.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "clients/common/display_text.h"
#include "util/ranks.h"

namespace tracectl::gui {
namespace {

// With more ranks than this, each starts as one row, so that they can be compared at a glance.
constexpr size_t kMaxExpandedRanks = 8;

// The tracks of one rank, or those of one run and host that have no rank.
struct Owner {
  absl::string_view host;
  absl::flat_hash_set<absl::string_view> processes;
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

}  // namespace

TrackTree::TrackTree(v1::ListTracksResponse listed) : listed_(std::move(listed)) {
  using enum TrackNode::Kind;
  // A rank's trace may name its host where its log does not; the rank must still be one group.
  absl::flat_hash_map<std::string, Owner> owners;
  absl::flat_hash_set<absl::string_view> runs;
  absl::flat_hash_set<absl::string_view> hosts;
  for (const v1::Track& track : listed_.tracks()) {
    Owner& owner = owners[OwnerKey(track)];
    if (owner.host.empty()) owner.host = track.host();
    owner.processes.insert(track.process_key());
    runs.insert(track.run());
  }
  for (const auto& [key, owner] : owners) {
    if (!owner.host.empty()) hosts.insert(owner.host);
  }

  // Nodes point at each other, so they must never move. A track brings at most four groups.
  nodes_.reserve(5 * static_cast<size_t>(listed_.tracks_size()));
  for (const v1::Track& track : listed_.tracks()) {
    const Owner& owner = owners[OwnerKey(track)];
    const bool by_host = hosts.size() > 1 && !owner.host.empty();
    TrackNode* group = nullptr;
    if (runs.size() > 1) group = Group(group, kRun, track.run(), track.run());
    if (by_host) group = Group(group, kHost, owner.host, owner.host);
    if (track.has_rank()) {
      const std::string title = absl::StrCat("rank ", track.rank());
      group = Group(group, kRank, title, title);
      group->rank = track.rank();
    }
    if (!track.has_rank() || owner.processes.size() > 1) {
      group = Group(group, kProcess, track.process(), track.process_key());
    }
    AddTrack(group, track, owner.host);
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
  if (parent != nullptr) {
    node.depth = parent->depth + 1;
    node.rank = parent->rank;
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

void TrackTree::AddTrack(TrackNode* parent, const v1::Track& track, absl::string_view host) {
  TrackNode* node = Add(parent, TrackNode::Kind::kTrack, track.name());
  node->track = &track;
  node->track_id = absl::HashOf(track.key());
  node->search_text =
      absl::AsciiStrToLower(absl::StrCat(node->path, "\n", host, "\n", track.process()));
  if (track.async()) node->note = "async";
  if (track.kind() == v1::EVENT_KIND_INSTANT) node->note = "marks";
  tracks_by_key_[track.key()] = node;
}

void TrackTree::Annotate() {
  for (TrackNode& node : nodes_) {
    if (node.kind == TrackNode::Kind::kHost) node.note = RanksNote(node);
    if (node.kind == TrackNode::Kind::kRank) {
      node.starts_collapsed = ranks_.size() > kMaxExpandedRanks;
    }
    if (node.kind == TrackNode::Kind::kProcess) {
      const v1::Track& first = *node.children.front()->track;
      node.note = first.from_log() ? "log" : first.device() == v1::DEVICE_GPU ? "GPU" : "CPU";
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

std::string Breadcrumb(const TrackNode& node) {
  if (node.parent == nullptr) return "";
  const std::string above = Breadcrumb(*node.parent);
  return absl::StrCat(above, above.empty() ? "" : " › ", node.parent->title);
}

}  // namespace tracectl::gui
