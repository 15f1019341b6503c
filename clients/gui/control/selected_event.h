#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "absl/status/status.h"
#include "clients/gui/fetch/calls.h"
#include "clients/gui/fetch/event_details.h"
#include "clients/gui/fetch/remote.h"
#include "clients/gui/state/event_spot.h"
#include "tracectl/v1/events.pb.h"

namespace tracectl::gui {

// The selected event. Its spot is known at once where the caller knows it; the details follow.
class SelectedEvent {
 public:
  void SelectSpot(const EventSpot& spot);
  void SelectEvent(const v1::Event& event);
  void SelectId(const std::string& id);
  void Clear();

  // Call it once a frame.
  void Update(Calls& calls, uint64_t version);

  bool empty() const { return request_.event_case() == v1::GetEventRequest::EVENT_NOT_SET; }
  const std::optional<EventSpot>& spot() const { return spot_; }
  // Empty until it is known.
  std::string id() const;
  // Null until they come.
  const EventDetails* details() const;
  // Those of the event selected before stand in while these load, so that a panel does not blink.
  const EventDetails* details_to_show() const;
  const absl::Status& status() const { return details_.status(); }

 private:
  v1::GetEventRequest request_;
  bool requested_ = false;
  std::optional<EventSpot> spot_;
  Remote<v1::GetEventRequest, EventDetails> details_{FetchEventDetails};
};

}  // namespace tracectl::gui
