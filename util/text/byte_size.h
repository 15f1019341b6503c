#pragma once

#include <cstdint>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace tracectl {

// Parses a size such as "500MB", "1.5 GiB" or "0". "10G" counts in powers of 1,024, as it does for
// systemd and Slurm. Any other number needs a unit.
absl::StatusOr<uint64_t> ParseByteSize(absl::string_view text);

}  // namespace tracectl
