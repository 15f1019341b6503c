#pragma once

#include <string>

#include "clients/gui/control/workspace.h"
#include "tracectl/v1/events.pb.h"

namespace tracectl::gui {

// A line with an event's name and duration. A click goes to the event.
void DrawEventLine(Workspace& workspace, const v1::Event& event);

// The GPU work that an event launched, and the stacks that it was called from, innermost first.
class EventCalls {
 public:
  static bool HasAny(const v1::GetEventResponse& details);

  void Draw(Workspace& workspace, const v1::GetEventResponse& details);

 private:
  using Events = google::protobuf::RepeatedPtrField<v1::Event>;

  void DrawKernels(Workspace& workspace, const v1::GetEventResponse& details);
  void DrawStack(Workspace& workspace, const char* title, const Events& stack);

  std::string shown_id_;
  // For that event.
  bool all_kernels_ = false;
  bool all_frames_ = false;
};

}  // namespace tracectl::gui
