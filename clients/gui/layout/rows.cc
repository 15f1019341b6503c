#include "clients/gui/layout/rows.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace tracectl::gui {
namespace {

constexpr float kRowPadding = 2;
constexpr float kLanePitch = 18;
constexpr float kSqueezedPitch = 3;
constexpr uint32_t kSqueezedLanes = 6;
constexpr float kCounterPitch = 40;
constexpr float kLossPitch = 72;
constexpr float kHeadingHeight = kLanePitch + 2 * kRowPadding;
constexpr size_t kSummaryTracks = 8;
constexpr size_t kSummaryLanes = 12;

void AppendShownTracks(const TrackNode& node, const TrackChoices& choices,
                       std::vector<const TrackNode*>* tracks) {
  if (node.track != nullptr && choices.Shows(node)) tracks->push_back(&node);
  for (const TrackNode* child : node.children) AppendShownTracks(*child, choices, tracks);
}

// Its samples and its log's phases say most about a rank, because they span the run. Next comes the
// GPU's work.
int SummaryPreference(const TrackNode* node) {
  const v1::Track& track = *node->track;
  if (IsActivity(track)) return -1;
  if (track.kind() != v1::EVENT_KIND_SLICE) return track.kind() == v1::EVENT_KIND_INSTANT ? 3 : 4;
  return track.from_log() ? 0 : track.device() == v1::DEVICE_GPU ? 1 : 2;
}

std::vector<const TrackNode*> SummaryOf(const TrackNode& group, const TrackChoices& choices) {
  std::vector<const TrackNode*> tracks;
  if (group.kind != TrackNode::Kind::kRank && group.kind != TrackNode::Kind::kProcess)
    return tracks;
  AppendShownTracks(group, choices, &tracks);
  int best = 3;
  for (const TrackNode* track : tracks) best = std::min(best, SummaryPreference(track));
  std::erase_if(tracks, [&](const TrackNode* track) { return SummaryPreference(track) != best; });
  std::ranges::stable_sort(tracks, [](const TrackNode* a, const TrackNode* b) {
    return a->track->events() > b->track->events();
  });
  tracks.resize(std::min(tracks.size(), kSummaryTracks));
  return tracks;
}

// A log's phases lie in any lane: each attempt that was killed leaves slices open above them.
std::vector<TrackLane> SummaryLanesOf(const std::vector<const TrackNode*>& tracks) {
  std::vector<TrackLane> lanes;
  for (uint32_t lane = 0; lane < kSummaryLanes; ++lane) {
    for (const TrackNode* node : tracks) {
      const bool shown = lane == 0 || (node->track->from_log() && lane < node->track->lanes());
      if (shown && lanes.size() < kSummaryLanes) lanes.push_back({node, lane});
    }
  }
  return lanes;
}

Row TrackRow(const TrackNode& node, bool collapsed) {
  Row row{.lanes = std::max(node.track->lanes(), 1U), .lane_pitch = kLanePitch};
  const bool counter = node.track->kind() == v1::EVENT_KIND_COUNTER;
  row.collapsible = counter || row.lanes > 1;
  row.collapsed = collapsed && row.collapsible;
  if (counter && !row.collapsed) row.lane_pitch = IsLoss(*node.track) ? kLossPitch : kCounterPitch;
  if (!counter && row.collapsed) {
    row.lanes = std::min(row.lanes, kSqueezedLanes);
    row.lane_pitch = kSqueezedPitch * std::floor(static_cast<float>(kSqueezedLanes) / row.lanes);
  }
  row.height =
      std::max(kLanePitch, static_cast<float>(row.lanes) * row.lane_pitch) + 2 * kRowPadding;
  return row;
}

bool ShowsAny(const TrackNode& node, const TrackChoices& choices) {
  if (node.track != nullptr) return choices.Shows(node);
  return std::ranges::any_of(node.children,
                             [&](const TrackNode* child) { return ShowsAny(*child, choices); });
}

void AppendRows(const TrackNode& node, const TrackChoices& choices, int indent, RowList* list) {
  if (!ShowsAny(node, choices)) return;
  const bool collapsed = choices.IsCollapsed(node);
  Row row = node.track != nullptr ? TrackRow(node, collapsed)
                                  : Row{.height = kHeadingHeight,
                                        .collapsible = true,
                                        .collapsed = collapsed,
                                        .lane_pitch = kLanePitch};
  row.node = &node;
  row.indent = indent;
  row.y = list->height();
  if (collapsed && node.track == nullptr) row.summary = SummaryLanesOf(SummaryOf(node, choices));
  list->index_by_node[&node] = list->rows.size();
  list->rows.push_back(std::move(row));
  if (collapsed) return;
  for (const TrackNode* child : node.children) {
    if (!choices.IsPinned(*child)) AppendRows(*child, choices, indent + 1, list);
  }
}

}  // namespace

float Row::LaneTop(uint32_t lane) const {
  return y + kRowPadding + static_cast<float>(std::min(lane, std::max(lanes, 1U) - 1)) * lane_pitch;
}

std::span<const Row> RowList::Between(float top, float bottom) const {
  const auto first = std::ranges::upper_bound(rows, top, {}, &Row::bottom);
  return {first, std::ranges::lower_bound(first, rows.end(), bottom, {}, &Row::y)};
}

const Row* RowList::Find(const TrackNode* node) const {
  for (const TrackNode* holder = node; holder != nullptr; holder = holder->parent) {
    const auto found = index_by_node.find(holder);
    if (found == index_by_node.end()) continue;
    const Row& row = rows[found->second];
    return holder == node || row.collapsed ? &row : nullptr;
  }
  return nullptr;
}

RowLayout LayOutRows(const TrackTree& tree, const TrackChoices& choices) {
  RowLayout layout;
  for (const std::string& path : choices.pinned()) {
    if (const TrackNode* node = tree.FindPath(path)) AppendRows(*node, choices, 0, &layout.pinned);
  }
  for (const TrackNode* root : tree.roots()) {
    if (!choices.IsPinned(*root)) AppendRows(*root, choices, 0, &layout.scrolling);
  }
  return layout;
}

LaneRange LanesBetween(const Row& row, float top, float bottom) {
  const auto clamped = [&](float lane) {
    return static_cast<uint32_t>(std::clamp(lane, 0.0F, static_cast<float>(row.lanes)));
  };
  return {.first = clamped(std::floor((top - row.LaneTop(0)) / row.lane_pitch)),
          .end = clamped(std::ceil((bottom - row.LaneTop(0)) / row.lane_pitch))};
}

void AppendLanes(const RowList& list, float top, float bottom, std::vector<TrackLane>* lanes) {
  for (const Row& row : list.Between(top, bottom)) {
    lanes->insert(lanes->end(), row.summary.begin(), row.summary.end());
    const LaneRange range = LanesBetween(row, top, bottom);
    for (uint32_t lane = range.first; lane < range.end; ++lane) lanes->push_back({row.node, lane});
  }
}

}  // namespace tracectl::gui
