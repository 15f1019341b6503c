#include "clients/common/run_directory.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "clients/common/environment.h"
#include "util/system/default_paths.h"
#include "util/system/file.h"

namespace tracectl {
namespace {

namespace fs = std::filesystem;

// DeepSpeed's launcher passes the variables that start with PYTHON to its other nodes.
constexpr char kDirectoryVariable[] = "PYTHON_TRACECTL_DIR";

// Home directories are what a cluster's nodes most surely share.
fs::path DefaultParent() {
  if (const fs::path state = ClientStateDirectory(); !state.empty()) return state / "runs";
  return fs::path(ScratchDir()) / absl::StrCat("tracectl-runs-", geteuid());
}

std::string DefaultName() {
  const std::string job = EnvironmentValue("SLURM_JOB_ID");
  int tasks = 0;
  if (absl::SimpleAtoi(EnvironmentValue("SLURM_STEP_NUM_TASKS"), &tasks) && tasks > 1) {
    return absl::StrCat("slurm-", job, ".", EnvironmentValue("SLURM_STEP_ID"));
  }
  return absl::StrCat(job.empty() ? "" : absl::StrCat("slurm-", job, "-"),
                      absl::FormatTime("%Y%m%d-%H%M%S-", absl::Now(), absl::LocalTimeZone()),
                      getpid());
}

// A build tree is laid out like an installation. The tarball's programs lie one level deeper.
absl::StatusOr<std::string> FindProbe() {
  std::error_code error;
  const fs::path prefix = fs::read_symlink("/proc/self/exe", error).parent_path().parent_path();
  for (const fs::path& root : {prefix, prefix.parent_path()}) {
    const fs::path probe = root / "share/tracectl/probe";
    if (fs::exists(probe / "sitecustomize.py", error)) return probe.string();
  }
  return absl::NotFoundError(absl::StrCat("there is no ", prefix.string(),
                                          "/share/tracectl/probe; install all of tracectl"));
}

}  // namespace

std::optional<int> TaskNumber() {
  for (const char* name :
       {"OMPI_COMM_WORLD_RANK", "PMI_RANK", "SLURM_PROCID", "RANK", "NODE_RANK"}) {
    if (int task = 0; absl::SimpleAtoi(EnvironmentValue(name), &task)) return task;
  }
  return std::nullopt;
}

std::string NewRunDirectory(const std::string& chosen) {
  std::error_code error;
  const fs::path path = chosen.empty() ? DefaultParent() / DefaultName() : fs::path(chosen);
  return (fs::absolute(path, error) / "").lexically_normal().parent_path();
}

std::string EnclosingRunDirectory() { return EnvironmentValue(kDirectoryVariable); }

absl::StatusOr<std::string> LatestRunDirectory() {
  std::string latest = EnclosingRunDirectory();
  if (!latest.empty()) return latest;
  std::error_code error;
  fs::file_time_type latest_time = fs::file_time_type::min();
  for (const fs::directory_entry& run : fs::directory_iterator(DefaultParent(), error)) {
    if (const fs::file_time_type time = run.last_write_time(error); time > latest_time) {
      latest_time = time;
      latest = run.path();
    }
  }
  if (!latest.empty()) return latest;
  return absl::NotFoundError(absl::StrCat("there is no run in ", DefaultParent().string(),
                                          "; name the --dir that 'tracectl run' was given"));
}

absl::Status MakeRunDirectory(const std::string& directory) {
  fs::path made;
  for (const fs::path& name : fs::path(directory) / kProfileDirectory) {
    made /= name;
    if (mkdir(made.c_str(), 0700) != 0 && errno != EEXIST) return ErrnoStatus(made.string());
  }
  // NFS remembers for a minute that a file was absent, but sees a change to one at once.
  for (const char* name : {kStillFile, kProfileRequestFile}) {
    const fs::path path = fs::path(directory) / name;
    const UniqueFd file(open(path.c_str(), O_RDONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600));
    if (!file.valid()) return ErrnoStatus(path.string());
  }
  return absl::OkStatus();
}

std::string OutputFileName() {
  utsname machine = {};
  uname(&machine);
  const int task = TaskNumber().value_or(0);
  return absl::StrCat("output-", machine.nodename, task == 0 ? "" : absl::StrCat("-task", task),
                      ".log");
}

absl::Status ExportProbe(const std::string& directory) {
  setenv(kDirectoryVariable, directory.c_str(), /*overwrite=*/1);
  if (EnvironmentValue("TORCH_NCCL_TRACE_BUFFER_SIZE").empty()) {
    setenv("TORCH_FR_BUFFER_SIZE", "2000", /*overwrite=*/0);
  }
  const absl::StatusOr<std::string> probe = FindProbe();
  if (!probe.ok()) return probe.status();
  const std::string rest = EnvironmentValue("PYTHONPATH");
  setenv("PYTHONPATH", absl::StrCat(*probe, rest.empty() ? "" : ":", rest).c_str(), 1);
  return absl::OkStatus();
}

}  // namespace tracectl
