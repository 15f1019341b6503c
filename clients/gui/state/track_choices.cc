#include "clients/gui/state/track_choices.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "util/text/ranks.h"
#include "util/text/utf8.h"

namespace tracectl::gui {

void TrackChoices::SetDevice(v1::Device device) {
  device_ = device;
  ++version_;
}

void TrackChoices::SetFilter(std::string text) {
  filter_ = std::move(text);
  words_.clear();
  ranks_.clear();
  for (const absl::string_view word : absl::StrSplit(filter_, ' ', absl::SkipEmpty())) {
    // After another word than "rank", a number is part of a name, as in "stream 7".
    const bool names_ranks = words_.empty() || words_.back() == "rank";
    const auto ranks = ParseRanks(word);
    if (ranks.ok() && names_ranks) {
      ranks_.insert(ranks->begin(), ranks->end());
    } else if (ranks.ok()) {
      words_.back() += " " + std::string(word);
    } else {
      words_.push_back(FoldCase(word));
    }
  }
  ++version_;
}

void TrackChoices::SetCollapsed(const std::string& path, bool collapsed) {
  collapsed_[path] = collapsed;
  ++version_;
}

void TrackChoices::SetAllCollapsed(bool collapsed) {
  all_collapsed_ = collapsed;
  collapsed_.clear();
  ++version_;
}

void TrackChoices::TogglePin(const std::string& path) {
  if (std::erase(pinned_, path) == 0) pinned_.push_back(path);
  ++version_;
}

void TrackChoices::Uncover(const TrackNode& node) {
  for (const TrackNode* above = &node; above != nullptr; above = above->parent) {
    if (IsCollapsed(*above)) SetCollapsed(above->path, false);
    if (IsPinned(*above)) break;
  }
  if (!MatchesFilter(FirstTrack(node))) SetFilter("");
  if (node.track != nullptr && !Shows(node)) SetDevice(v1::DEVICE_UNSPECIFIED);
}

bool TrackChoices::MatchesFilter(const TrackNode& track) const {
  if (!ranks_.empty() && !(track.rank && ranks_.contains(*track.rank))) return false;
  return std::ranges::all_of(
      words_, [&](const std::string& word) { return absl::StrContains(track.search_text, word); });
}

bool TrackChoices::Shows(const TrackNode& track) const {
  return (device_ == v1::DEVICE_UNSPECIFIED || device_ == track.track->device()) &&
         MatchesFilter(track);
}

bool TrackChoices::IsCollapsed(const TrackNode& node) const {
  const auto chosen = collapsed_.find(node.path);
  if (chosen != collapsed_.end()) return chosen->second;
  if (!all_collapsed_) return node.starts_collapsed;
  using enum TrackNode::Kind;
  return *all_collapsed_ &&
         (node.kind == (node.rank ? kRank : kProcess) || node.kind == kLeftovers);
}

bool TrackChoices::IsPinned(const TrackNode& node) const {
  return std::ranges::find(pinned_, node.path) != pinned_.end();
}

}  // namespace tracectl::gui
