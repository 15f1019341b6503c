#pragma once

#include <optional>
#include <string>

#include "absl/status/statusor.h"

// Where `tracectl run` keeps a job's output and samples, and how the job learns of it.

namespace tracectl {

// Within a run's directory, and hidden from the daemon. The probe knows these names too.
inline constexpr char kStillFile[] = ".still";
inline constexpr char kProfileDirectory[] = ".profile";
inline constexpr char kProfileRequestFile[] = ".profile/.request";

// This process's number among those that srun, mpirun or the like started. Unset if it is alone.
std::optional<int> TaskNumber();

// The absolute directory of a new run: `chosen`, or else a default that the tasks of one Slurm step
// agree on. It touches no file.
std::string NewRunDirectory(const std::string& chosen);
// That of the `tracectl run` that this process runs under. Empty if there is none.
std::string EnclosingRunDirectory();
// The enclosing one, or else the default one that changed last.
absl::StatusOr<std::string> LatestRunDirectory();

// Makes it and its parents, for this user alone, unless they exist.
absl::Status MakeRunDirectory(const std::string& directory);

// The name of the file for this task's output.
std::string OutputFileName();

// Changes our environment so that every Python process below us records into `directory`.
absl::Status ExportProbe(const std::string& directory);

}  // namespace tracectl
