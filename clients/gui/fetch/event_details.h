#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "clients/common/event_args.h"
#include "clients/gui/fetch/calls.h"
#include "tracectl/v1/events.pb.h"

namespace tracectl::gui {

struct EventDetails {
  v1::GetEventResponse response;
  std::vector<EventArg> args;
};

absl::StatusOr<EventDetails> FetchEventDetails(CallScope& scope,
                                               const v1::GetEventRequest& request);

}  // namespace tracectl::gui
