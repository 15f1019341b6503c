#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "clients/gui/state/track_tree.h"
#include "tracectl/v1/common.pb.h"

namespace tracectl::gui {

// Which tracks the user has filtered out, collapsed and pinned.
class TrackChoices {
 public:
  // Unspecified shows both.
  void SetDevice(v1::Device device);
  // Shows the tracks that match every word of `text`. A word such as "0-3,8" matches those ranks,
  // and any other matches a part of a track's name, process or host, ignoring case.
  void SetFilter(std::string text);

  void SetCollapsed(const std::string& path, bool collapsed);
  // Folds the tree to one row for each rank, or each process where there is no rank; or unfolds it.
  void SetAllCollapsed(bool collapsed);
  void TogglePin(const std::string& path);

  // Expands the groups above `node`, and drops any filter that hides it.
  void Uncover(const TrackNode& node);

  // Whether a track passes the filters.
  bool Shows(const TrackNode& track) const;
  bool IsCollapsed(const TrackNode& node) const;
  bool IsPinned(const TrackNode& node) const;

  v1::Device device() const { return device_; }
  const std::string& filter() const { return filter_; }
  // Paths, in the order in which they were pinned.
  const std::vector<std::string>& pinned() const { return pinned_; }
  // What SetAllCollapsed was last given, and by path what was chosen since.
  std::optional<bool> all_collapsed() const { return all_collapsed_; }
  const std::map<std::string, bool>& collapsed() const { return collapsed_; }
  // Changes with every choice.
  uint64_t version() const { return version_; }

 private:
  bool MatchesFilter(const TrackNode& track) const;

  v1::Device device_ = v1::DEVICE_UNSPECIFIED;
  std::string filter_;
  std::vector<std::string> words_;
  absl::flat_hash_set<int32_t> ranks_;
  std::optional<bool> all_collapsed_;
  std::map<std::string, bool> collapsed_;
  std::vector<std::string> pinned_;
  uint64_t version_ = 0;
};

}  // namespace tracectl::gui
