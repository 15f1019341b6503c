#pragma once

#include <memory>

#include "absl/status/statusor.h"
#include "daemon/store/snapshot.h"
#include "tracectl/v1/events.pb.h"
#include "util/cancellation.h"

namespace tracectl {

// O(log n), plus the labels of its source, and the slices inside the event for its self time.
absl::StatusOr<v1::GetEventResponse> GetEvent(std::shared_ptr<const Snapshot> snapshot,
                                              const v1::GetEventRequest& request,
                                              const Cancellation& cancellation);

}  // namespace tracectl
