#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "clients/gui/fetch/calls.h"
#include "tracectl/v1/events.pb.h"

namespace tracectl::gui {

struct EventArg {
  std::string key;
  // A string without its quotes; anything else as the file writes it, so numbers keep every digit.
  std::string value;

  bool operator==(const EventArg&) const = default;
};

// The members of a JSON object, in order. What cannot be split comes back as one arg.
std::vector<EventArg> SplitArgs(absl::string_view json);

struct EventDetails {
  v1::GetEventResponse response;
  std::vector<EventArg> args;
};

absl::StatusOr<EventDetails> FetchEventDetails(CallScope& scope,
                                               const v1::GetEventRequest& request);

}  // namespace tracectl::gui
