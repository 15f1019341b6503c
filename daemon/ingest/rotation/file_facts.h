#pragma once

#include <span>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "daemon/ingest/files/input_file.h"
#include "daemon/ingest/rotation/read_plan.h"
#include "daemon/ingest/rotation/resume_state.pb.h"

namespace tracectl {

// Reads what PlanReads() needs to know of `files`. The parts are those of its history. Rotated
// files that are Unchanged() are not opened, and `events_of` is asked for the times of a file only
// if a rotated one may be new.
absl::StatusOr<std::vector<FileFacts>> GatherFacts(
    const std::string& base_path, std::span<const stored::Part* const> parts,
    std::span<const InputFile* const> files,
    absl::FunctionRef<absl::StatusOr<Extent>(size_t file)> events_of);

}  // namespace tracectl
