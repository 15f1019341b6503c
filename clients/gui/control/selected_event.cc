#include "clients/gui/control/selected_event.h"

#include <cstdint>
#include <string>
#include <utility>

namespace tracectl::gui {

void SelectedEvent::SelectSpot(const EventSpot& spot) {
  Choice choice{.spot = spot};
  v1::GetEventRequest::Place* place = choice.request.mutable_place();
  place->set_track_key(spot.track_key);
  place->set_lane(spot.lane);
  place->set_start_ns(spot.start_ns);
  Choose(choice);
}

void SelectedEvent::SelectEvent(const v1::Event& event) {
  Choice choice{.spot = EventSpot::Of(event)};
  choice.request.set_id(event.id());
  Choose(choice);
}

void SelectedEvent::SelectId(const std::string& id) {
  Choice choice;
  choice.request.set_id(id);
  Choose(choice);
}

void SelectedEvent::Clear() {
  MoveTo({}, &back_);
  details_.Reset();
}

void SelectedEvent::Choose(Choice choice) {
  const bool again = choice.spot && choice.spot == current_.spot;
  if (!again) forward_.clear();
  choice.view = current_.view;
  MoveTo(std::move(choice), again ? nullptr : &back_);
}

TimeSpan SelectedEvent::Revisit(int direction) {
  std::vector<Choice>& ahead = direction < 0 ? back_ : forward_;
  MoveTo(ahead.back(), direction < 0 ? &forward_ : &back_);
  ahead.pop_back();
  return current_.view;
}

void SelectedEvent::MoveTo(Choice choice, std::vector<Choice>* left) {
  constexpr size_t kMaxRemembered = 200;
  if (left != nullptr && !empty()) {
    if (left->size() == kMaxRemembered) left->erase(left->begin());
    left->push_back(current_);
  }
  current_ = std::move(choice);
  requested_ = false;
  ++changes_;
}

void SelectedEvent::Update(Calls& calls, uint64_t version, const TimeSpan& view) {
  current_.view = view;
  if (empty()) return;
  details_.Want(calls, current_.request, version);
  requested_ = true;
  if (details() != nullptr) current_.spot = EventSpot::Of(details()->response.event());
  // An id that never named an event stays, with its error.
  if (absl::IsNotFound(status()) && current_.spot) {
    MoveTo({}, nullptr);
    details_.Reset();
  }
}

std::string SelectedEvent::id() const {
  return details() != nullptr ? details()->response.event().id() : current_.request.id();
}

const EventDetails* SelectedEvent::details() const {
  return requested_ && !absl::IsNotFound(status()) ? details_.reply() : nullptr;
}

const EventDetails* SelectedEvent::details_to_show() const {
  return absl::IsNotFound(status()) ? nullptr : details_.last_reply().get();
}

}  // namespace tracectl::gui
