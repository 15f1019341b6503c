#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "clients/gui/fetch/calls.h"
#include "clients/gui/fetch/event_details.h"
#include "clients/gui/fetch/remote.h"
#include "clients/gui/state/event_spot.h"
#include "tracectl/v1/events.pb.h"

namespace tracectl::gui {

// The selected event. Its spot is known at once where the caller knows it; the details follow.
// It remembers the events selected before, as a browser does its pages.
class SelectedEvent {
 public:
  void SelectSpot(const EventSpot& spot);
  void SelectEvent(const v1::Event& event);
  void SelectId(const std::string& id);
  void Clear();

  // Back (-1) or Forward (1). Returns what was in view when that event was left.
  bool CanRevisit(int direction) const { return !(direction < 0 ? back_ : forward_).empty(); }
  TimeSpan Revisit(int direction);

  // Call it once a frame, with what is in view. An event that goes with its file is let go of.
  void Update(Calls& calls, uint64_t version, const TimeSpan& view);

  // Grows with each event that is selected.
  uint64_t changes() const { return changes_; }

  bool empty() const { return current_.request.event_case() == v1::GetEventRequest::EVENT_NOT_SET; }
  const std::optional<EventSpot>& spot() const { return current_.spot; }
  // Empty until it is known.
  std::string id() const;
  // Null until they come.
  const EventDetails* details() const;
  // Those of the event selected before stand in while these load, so that a panel does not blink.
  const EventDetails* details_to_show() const;
  const absl::Status& status() const { return details_.status(); }

 private:
  struct Choice {
    v1::GetEventRequest request;
    std::optional<EventSpot> spot;
    TimeSpan view;
  };

  void Choose(Choice choice);
  void MoveTo(Choice choice, std::vector<Choice>* left);

  Choice current_;
  std::vector<Choice> back_;
  std::vector<Choice> forward_;
  uint64_t changes_ = 0;
  bool requested_ = false;
  Remote<v1::GetEventRequest, EventDetails> details_{FetchEventDetails};
};

}  // namespace tracectl::gui
