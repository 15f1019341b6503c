#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>

#include "daemon/outside/procfs.h"

namespace tracectl {

// A process's place in its job.
struct Place {
  std::optional<int32_t> rank;
  std::optional<int32_t> local_rank;
  std::optional<int32_t> world_size;

  bool operator==(const Place&) const = default;
};

// What can be told of a Python process from outside, without py-spy.
struct PythonProcess {
  enum class Kind : uint8_t {
    kPlain,
    kLauncher,  // By its name. Others are known by their children.
    kHelper,    // Such as a DataLoader's or a compiler's worker.
    kProbed,    // `tracectl run` samples it.
  };

  ProcessStat stat;
  pid_t python_parent = 0;  // The nearest ancestor that is Python too.
  Kind kind = Kind::kPlain;
  std::string script;  // The file or module that it runs. Never another argument.
  bool has_process_group = false;

  // From the environment that it was started with, which may be its parent's.
  Place claim;
  std::optional<int32_t> node_rank;
  std::string rendezvous;  // The same for the ranks of one job.
  std::string slurm_job;   // As in the name of the job's output: "4242", or "4242_7" in an array.
};

// Whether its program is Python's interpreter.
bool IsPython(pid_t pid);

// These may hang: see HangGuard.
// Leaves `python_parent` unset.
PythonProcess ReadPythonProcess(const ProcessStat& stat);
std::string ReadSlurmJob(pid_t pid);
bool HasLoadedTrainingFramework(pid_t pid);

}  // namespace tracectl
