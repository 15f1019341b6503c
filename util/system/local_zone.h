#pragma once

#include <string>

#include "absl/time/time.h"

namespace tracectl {

// The machine's zone. A rule such as TZ=CST-8, which absl::LocalTimeZone() takes for UTC, gives the
// offset that it has now.
absl::TimeZone LocalZone();

// Empty unless $TZ is a name that this machine does not know, and so means UTC.
std::string LocalZoneWarning();

}  // namespace tracectl
