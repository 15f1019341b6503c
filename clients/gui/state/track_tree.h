#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/string_view.h"
#include "clients/gui/state/recordings.h"
#include "tracectl/v1/sources.pb.h"

namespace tracectl::gui {

// A track, or a group of tracks. Leftovers are tracks that tell little, folded into one row.
struct TrackNode {
  enum class Kind { kRun, kRecording, kHost, kRank, kProcess, kLeftovers, kTrack };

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
  // That of its recording, if the tree has several.
  int64_t alignment_ns = 0;
  bool starts_collapsed = false;

  // The rest is set for tracks.
  const v1::Track* track = nullptr;
  // If some of its events are undated among dated ones, what is added to their times to draw them.
  int64_t undated_shift_ns = 0;
  // A hash of its key.
  uint64_t track_id = 0;
  // What the track filter looks in, in lower case.
  std::string search_text;
};

// What a list of tracks does not say of them.
struct TrackFacts {
  // The keys of counters that never change.
  absl::flat_hash_set<std::string> constant;
  // Each gets a group.
  std::span<const Recording> apart;
  // As in TrackNode.
  int64_t undated_shift_ns = 0;
};

// Tracks grouped by run, recording, host, rank and process, less the levels that would tell nothing
// apart, and with what says most first. Immutable.
class TrackTree {
 public:
  explicit TrackTree(v1::ListTracksResponse listed = {}, const TrackFacts& facts = {});
  TrackTree(const TrackTree&) = delete;
  TrackTree& operator=(const TrackTree&) = delete;

  const std::vector<const TrackNode*>& roots() const { return roots_; }
  // Parents come before their children.
  const std::vector<TrackNode>& nodes() const { return nodes_; }
  // In the order shown.
  const std::vector<const TrackNode*>& ranks() const { return ranks_; }

  // These return null if there is none.
  const TrackNode* FindPath(absl::string_view path) const;
  const TrackNode* FindTrack(absl::string_view key) const;
  const TrackNode* FindRank(int32_t rank) const;

 private:
  TrackNode* Add(TrackNode* parent, TrackNode::Kind kind, absl::string_view title);
  TrackNode* Group(TrackNode* parent, TrackNode::Kind kind, absl::string_view title,
                   absl::string_view key);
  TrackNode* AddTrack(TrackNode* parent, const v1::Track& track, absl::string_view host);
  void Annotate(bool compared);

  v1::ListTracksResponse listed_;
  std::vector<TrackNode> nodes_;
  std::vector<const TrackNode*> roots_;
  std::vector<const TrackNode*> ranks_;
  absl::flat_hash_map<absl::string_view, const TrackNode*> tracks_by_key_;
  absl::flat_hash_map<std::pair<const TrackNode*, std::string>, TrackNode*> groups_;
  absl::flat_hash_map<std::string, int> path_uses_;
};

// The first track at or below `node`.
const TrackNode& FirstTrack(const TrackNode& node);

// Whether a log's track has events from before the log's first stamp.
bool HasUndatedEvents(const v1::Track& track);

// Whether it is the curve that people look at first.
bool IsLoss(const v1::Track& track);

// Whether it tells what a sampled process does: run, wait, load and so on.
bool IsActivity(const v1::Track& track);

// The titles of the groups above `node`, as "gpu07 › rank 52 › python".
std::string Breadcrumb(const TrackNode& node);
// Likewise, and then its own.
std::string FullTitle(const TrackNode& node);

}  // namespace tracectl::gui
