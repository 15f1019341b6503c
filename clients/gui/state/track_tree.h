#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/string_view.h"
#include "tracectl/v1/sources.pb.h"

namespace tracectl::gui {

// A track, or a group of tracks.
struct TrackNode {
  enum class Kind { kRun, kHost, kRank, kProcess, kTrack };

  Kind kind = Kind::kTrack;
  // The titles from the root down, such as "rank 2/python/stream 7". It is unique, and unlike a
  // track's key it outlasts the replacement of a trace, so the user's choices are stored under it.
  std::string path;
  // Both are safe to show.
  std::string title;
  std::string note;
  const TrackNode* parent = nullptr;
  std::vector<const TrackNode*> children;
  // Set from a rank downwards.
  std::optional<int32_t> rank;
  bool starts_collapsed = false;

  // The rest is set for tracks.
  const v1::Track* track = nullptr;
  // A hash of its key.
  uint64_t track_id = 0;
  // What the track filter looks in, in lower case.
  std::string search_text;
};

// Tracks grouped by run, host, rank and process, less the levels that would tell nothing apart.
// Immutable.
class TrackTree {
 public:
  explicit TrackTree(v1::ListTracksResponse listed = {});
  TrackTree(const TrackTree&) = delete;
  TrackTree& operator=(const TrackTree&) = delete;

  const std::vector<const TrackNode*>& roots() const { return roots_; }
  // Parents come before their children.
  const std::vector<TrackNode>& nodes() const { return nodes_; }
  // In the order shown.
  const std::vector<const TrackNode*>& ranks() const { return ranks_; }

  // Both return null if there is none.
  const TrackNode* FindTrack(absl::string_view key) const;
  const TrackNode* FindRank(int32_t rank) const;

 private:
  TrackNode* Add(TrackNode* parent, TrackNode::Kind kind, absl::string_view title);
  TrackNode* Group(TrackNode* parent, TrackNode::Kind kind, absl::string_view title,
                   absl::string_view key);
  TrackNode* AddTrack(TrackNode* parent, const v1::Track& track, absl::string_view host);
  void Annotate();

  v1::ListTracksResponse listed_;
  std::vector<TrackNode> nodes_;
  std::vector<const TrackNode*> roots_;
  std::vector<const TrackNode*> ranks_;
  absl::flat_hash_map<absl::string_view, const TrackNode*> tracks_by_key_;
  absl::flat_hash_map<std::pair<const TrackNode*, std::string>, TrackNode*> groups_;
  absl::flat_hash_map<std::string, int> path_uses_;
};

// Whether it is the curve that people look at first.
bool IsLoss(const v1::Track& track);

// Whether it tells what a sampled process does: run, wait, load and so on.
bool IsActivity(const v1::Track& track);

// The titles of the groups above `node`, as "gpu07 › rank 52 › python".
std::string Breadcrumb(const TrackNode& node);
// Likewise, and then its own.
std::string FullTitle(const TrackNode& node);

}  // namespace tracectl::gui
