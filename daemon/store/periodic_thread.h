#pragma once

#include <functional>
#include <thread>

#include "absl/time/time.h"
#include "util/cancellation.h"

namespace tracectl {

// Starts a thread that rests for `interval` and calls `work`, over and over. Destroying the result
// cancels the work, and waits for it.
std::jthread RunPeriodically(absl::Duration interval,
                             std::function<void(const Cancellation&)> work);

}  // namespace tracectl
