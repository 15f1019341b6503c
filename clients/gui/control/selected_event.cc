#include "clients/gui/control/selected_event.h"

#include <cstdint>
#include <string>

namespace tracectl::gui {

void SelectedEvent::SelectSpot(const EventSpot& spot) {
  v1::GetEventRequest::Place* place = request_.mutable_place();
  place->set_track_key(spot.track_key);
  place->set_lane(spot.lane);
  place->set_start_ns(spot.start_ns);
  requested_ = false;
  spot_ = spot;
}

void SelectedEvent::SelectEvent(const v1::Event& event) {
  SelectId(event.id());
  spot_ = EventSpot::Of(event);
}

void SelectedEvent::SelectId(const std::string& id) {
  request_.set_id(id);
  requested_ = false;
  spot_.reset();
}

void SelectedEvent::Clear() {
  request_.Clear();
  spot_.reset();
  details_.Reset();
}

void SelectedEvent::Update(Calls& calls, uint64_t version) {
  if (empty()) return;
  details_.Want(calls, request_, version);
  requested_ = true;
  if (absl::IsNotFound(status())) {
    spot_.reset();
  } else if (details() != nullptr) {
    spot_ = EventSpot::Of(details()->response.event());
  }
}

std::string SelectedEvent::id() const {
  return details() != nullptr ? details()->response.event().id() : request_.id();
}

const EventDetails* SelectedEvent::details() const {
  return requested_ && !absl::IsNotFound(status()) ? details_.reply() : nullptr;
}

const EventDetails* SelectedEvent::details_to_show() const {
  return absl::IsNotFound(status()) ? nullptr : details_.last_reply().get();
}

}  // namespace tracectl::gui
