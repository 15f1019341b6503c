#pragma once

#include <string>

#include "absl/status/statusor.h"

namespace tracectl {

// Asks Slurm for the host list of a job that is running or has ended.
absl::StatusOr<std::string> SlurmNodesOf(const std::string& job_id);

}  // namespace tracectl
