#include "daemon/outside/python_process.h"

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"

namespace tracectl {
namespace {

using Variables = std::map<std::string, std::string>;

// Each launcher's rank, local rank and world size. The innermost launcher comes first.
constexpr absl::string_view kPlaceVariables[][3] = {
    {"RANK", "LOCAL_RANK", "WORLD_SIZE"},
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_SIZE"},
    {"PMI_RANK", "MPI_LOCALRANKID", "PMI_SIZE"},
    {"SLURM_PROCID", "SLURM_LOCALID", "SLURM_STEP_NUM_TASKS"},
};
constexpr absl::string_view kJobVariables[] = {
    "NODE_RANK",    "MASTER_PORT",        "PYTHON_TRACECTL_DIR", "SLURM_STEP_ID",
    "SLURM_JOB_ID", "SLURM_ARRAY_JOB_ID", "SLURM_ARRAY_TASK_ID"};

constexpr absl::string_view kLauncherName = "pt_elastic";
constexpr absl::string_view kLauncherPrograms[] = {
    "torchrun", "accelerate", "deepspeed", "torch.distributed.run", "torch.distributed.launch"};
constexpr absl::string_view kDataWorkerName = "pt_data_worker";
constexpr absl::string_view kHelperPrograms[] = {
    "_inductor/compile_worker", "_inductor.compile_worker", "multiprocessing.resource_tracker"};
constexpr absl::string_view kProcessGroupThreads[] = {"pt_nccl_", "pt_gloo_", "gloo_tcp_loop"};
constexpr absl::string_view kFrameworkLibraries[] = {"/libtorch", "/jaxlib/", "/libtensorflow",
                                                     "/libpaddle", "/libmindspore"};

std::string BaseName(const std::string& path) { return path.substr(path.rfind('/') + 1); }

Variables ReadJobVariables(pid_t pid) {
  std::vector<absl::string_view> names(std::begin(kJobVariables), std::end(kJobVariables));
  for (const auto& row : kPlaceVariables) names.insert(names.end(), row, std::end(row));
  return ReadVariables(pid, names);
}

std::optional<int32_t> CountIn(Variables& variables, absl::string_view name) {
  int32_t count = 0;
  const bool is_count = absl::SimpleAtoi(variables[std::string(name)], &count) && count >= 0;
  return is_count ? std::optional(count) : std::nullopt;
}

// Without a world size, it is only a variable of that name, or Slurm's for the batch script.
Place ClaimIn(Variables& variables) {
  for (const auto& [rank, local_rank, world_size] : kPlaceVariables) {
    const Place place = {CountIn(variables, rank), CountIn(variables, local_rank),
                         CountIn(variables, world_size)};
    if (place.world_size > 1 && (place.rank || place.local_rank)) return place;
  }
  return {};
}

std::string SlurmJobIn(Variables& variables) {
  if (variables["SLURM_ARRAY_JOB_ID"].empty()) return variables["SLURM_JOB_ID"];
  return absl::StrCat(variables["SLURM_ARRAY_JOB_ID"], "_", variables["SLURM_ARRAY_TASK_ID"]);
}

bool IsLauncherProgram(absl::string_view name) {
  return std::ranges::count(kLauncherPrograms, name) > 0;
}

// The code after -c, and a script's own arguments, may hold secrets.
std::string ScriptIn(const std::vector<std::string>& words) {
  for (size_t i = 1; i < words.size() && words[i] != "-c"; ++i) {
    if (words[i].starts_with('-')) continue;
    std::string name = BaseName(words[i]);
    return words[i - 1] == "-m" || name.ends_with(".py") || IsLauncherProgram(name) ? name : "";
  }
  return "";
}

bool RunsHelperProgram(const std::vector<std::string>& words) {
  return std::ranges::any_of(words, [](const std::string& word) {
    return std::ranges::any_of(kHelperPrograms,
                               [&](auto program) { return absl::StrContains(word, program); });
  });
}

}  // namespace

bool IsPython(pid_t pid) { return BaseName(ReadLink(pid, "exe")).starts_with("python"); }

PythonProcess ReadPythonProcess(const ProcessStat& stat) {
  using Kind = PythonProcess::Kind;
  if (stat.name == kDataWorkerName) return {.stat = stat, .kind = Kind::kHelper};
  const std::vector<std::string> words = ReadCommandLine(stat.pid);
  if (RunsHelperProgram(words)) return {.stat = stat, .kind = Kind::kHelper};

  Variables variables = ReadJobVariables(stat.pid);
  std::string script = ScriptIn(words);
  Kind kind =
      stat.name == kLauncherName || IsLauncherProgram(script) ? Kind::kLauncher : Kind::kPlain;
  if (!variables["PYTHON_TRACECTL_DIR"].empty()) kind = Kind::kProbed;
  return {.stat = stat,
          .kind = kind,
          .script = std::move(script),
          .has_process_group = HasThreadNamed(stat.pid, kProcessGroupThreads),
          .claim = ClaimIn(variables),
          .node_rank = CountIn(variables, "NODE_RANK"),
          .rendezvous = absl::StrCat(variables["MASTER_PORT"], " ", variables["SLURM_STEP_ID"]),
          .slurm_job = SlurmJobIn(variables)};
}

std::string ReadSlurmJob(pid_t pid) {
  Variables variables = ReadJobVariables(pid);
  return SlurmJobIn(variables);
}

bool HasLoadedTrainingFramework(pid_t pid) { return HasLoaded(pid, kFrameworkLibraries); }

}  // namespace tracectl
