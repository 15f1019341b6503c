#include "clients/gui/fetch/event_details.h"

#include "clients/gui/fetch/call_scope.h"
#include "util/status_macros.h"

namespace tracectl::gui {

absl::StatusOr<EventDetails> FetchEventDetails(CallScope& scope,
                                               const v1::GetEventRequest& request) {
  EventDetails details;
  ASSIGN_OR_RETURN(details.response, scope.Call(&TraceStub::GetEvent, request));
  details.args = SplitArgs(details.response.args());
  return details;
}

}  // namespace tracectl::gui
