#pragma once

#include <optional>
#include <string>

#include "absl/time/time.h"

namespace tracectl {

// The least round trip that the kernel has seen on this process's connection to `peer`, which is
// named as gRPC names it: "ipv4:10.0.0.7:51234". O(open descriptors).
std::optional<absl::Duration> LeastRoundTrip(const std::string& peer);

// Whether `peer` is outside the data centre. gzip runs at tens of MB/s, so it pays over a VPN and
// would only slow a cluster's own network. Remembers its answers. Thread-safe.
bool IsSlowLink(const std::string& peer);

}  // namespace tracectl
