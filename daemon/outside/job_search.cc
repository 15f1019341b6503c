#include "daemon/outside/job_search.h"

#include <algorithm>
#include <map>
#include <optional>
#include <tuple>
#include <utility>

#include "daemon/outside/procfs.h"
#include "daemon/outside/rank_rules.h"

namespace tracectl {
namespace {

// One look at the processes, which reads each thing at most once.
class JobSearch {
 public:
  JobSearch(WatchedLogs* logs, HangGuard* guard) : logs_(*logs), guard_(*guard) {
    for (ProcessStat& stat : guard_.Read("/proc", ListOwnProcesses).value_or(Listing())) {
      processes_.emplace(stat.pid, std::move(stat));
    }
    for (const auto& [pid, stat] : processes_) {
      if (!IsPython(pid)) continue;
      const auto read = [copy = stat] { return ReadPythonProcess(copy); };
      const PythonProcess unreadable = {.stat = stat, .kind = PythonProcess::Kind::kHelper};
      pythons_.emplace(pid, guard_.Read(ProcPath(pid), read).value_or(unreadable));
    }
    for (auto& [pid, python] : pythons_) python.python_parent = PythonParentOf(pid);
  }

  FoundJobs Find() {
    Parts parts = AssignParts(pythons_);
    FoundJobs found{.launchers = std::move(parts.launchers)};
    // Often only one rank writes the log, or only the launcher does.
    std::map<JobKey, std::string> runs_of_siblings;
    for (const auto& [pid, place] : parts.ranks) {
      if (const Run run = RunFedBy(pid)) runs_of_siblings.emplace(JobOf(pythons_.at(pid)), *run);
    }
    for (const auto& [pid, place] : parts.ranks) {
      const PythonProcess& rank = pythons_.at(pid);
      const auto sibling = runs_of_siblings.find(JobOf(rank));
      Run run = RunFedBy(pid);
      if (!run && place != Place() && sibling != runs_of_siblings.end()) run = sibling->second;
      if (!run && place != Place()) run = RunFedBy(rank.python_parent);
      if (!run) run = RunOfSlurmJob(rank.slurm_job);
      if (run) found.ranks.push_back(Describe(rank, place, *run));
    }
    for (const pid_t pid : parts.loners) {
      const PythonProcess& loner = pythons_.at(pid);
      Run run = RunFedBy(pid);
      if (!run) run = RunOfSlurmJob(loner.slurm_job);
      if (!run || !Trains(pid)) continue;
      const pid_t parent = loner.python_parent;
      const bool is_worker = !found.launchers.contains(parent) && Trains(parent);
      if (!is_worker) found.ranks.push_back(Describe(loner, {}, *run));
    }
    return found;
  }

 private:
  using Listing = std::vector<ProcessStat>;
  using Run = std::optional<std::string>;
  using JobKey = std::tuple<pid_t, std::string, std::string, std::string>;

  static JobKey JobOf(const PythonProcess& rank) {
    return {rank.stat.parent, rank.script, rank.rendezvous, rank.slurm_job};
  }

  pid_t PythonParentOf(pid_t pid) const {
    // A pid that was reused while the list was made could close a circle.
    for (size_t steps = 0; steps < processes_.size() && processes_.contains(pid); ++steps) {
      pid = processes_.at(pid).parent;
      if (pythons_.contains(pid)) return pid;
    }
    return 0;
  }

  bool Trains(pid_t pid) {
    const auto read = [pid] { return HasLoadedTrainingFramework(pid); };
    return pythons_.contains(pid) && guard_.Read(ProcPath(pid), read).value_or(false);
  }

  const OpenFiles& FilesOf(pid_t pid) {
    const auto [entry, is_new] = files_.try_emplace(pid);
    if (is_new && processes_.contains(pid)) {
      const auto read = [pid] { return ReadOpenFiles(pid); };
      entry->second = guard_.Read(ProcPath(pid, "fd"), read).value_or(OpenFiles());
    }
    return entry->second;
  }

  // A filter such as tee has the pipe as its input. A launcher such as mpirun has it elsewhere, but
  // is the writer's parent. So the descriptors of other processes need not be listed.
  std::vector<pid_t> ReadersOf(const std::string& pipe, pid_t writer) {
    if (by_input_.empty()) {
      for (const auto& [pid, stat] : processes_) by_input_[ReadLink(pid, "fd/0")].push_back(pid);
    }
    std::vector<pid_t> readers = by_input_[pipe];
    const pid_t parent = processes_.at(writer).parent;
    if (std::ranges::count(FilesOf(parent).read_pipes, pipe) > 0) readers.push_back(parent);
    return readers;
  }

  // The run of a log that the process writes, or that its output reaches through pipes.
  Run RunFedBy(pid_t pid) {
    const auto [entry, is_new] = runs_.try_emplace(pid);
    Run& run = entry->second;
    if (!is_new) return run;
    for (const FileId& file : FilesOf(pid).written) {
      if (!run) run = logs_.RunOfFile(file);
    }
    for (const std::string& pipe : FilesOf(pid).output_pipes) {
      for (const pid_t reader : ReadersOf(pipe, pid)) {
        if (!run) run = RunFedBy(reader);
      }
    }
    return run;
  }

  // Ranks write to slurmstepd, which is not ours. It passes their output to srun or to a file.
  Run RunOfSlurmJob(const std::string& job) {
    if (job.empty()) return std::nullopt;
    const auto [entry, is_new] = slurm_runs_.try_emplace(job);
    if (!is_new) return entry->second;
    std::set<Run> runs_of_sruns;
    for (const auto& [pid, stat] : processes_) {
      const auto read = [srun = pid] { return ReadSlurmJob(srun); };
      if (stat.name == "srun" && guard_.Read(ProcPath(pid), read) == job) {
        runs_of_sruns.insert(RunFedBy(pid));
      }
    }
    // If they write to different places, nothing tells which of them started a rank.
    const Run agreed = runs_of_sruns.size() == 1 ? *runs_of_sruns.begin() : std::nullopt;
    return entry->second = agreed ? agreed : logs_.RunOfSlurmJob(job);
  }

  FoundProcess Describe(const PythonProcess& process, const Place& place, std::string run) const {
    FoundProcess found{
        .stat = process.stat, .place = place, .script = process.script, .run = std::move(run)};
    for (const auto& [pid, stat] : processes_) {
      const auto python = pythons_.find(pid);
      const bool is_rank = python != pythons_.end() && python->second.has_process_group;
      if (stat.parent == process.stat.pid && !is_rank) found.children.push_back(pid);
    }
    return found;
  }

  WatchedLogs& logs_;
  HangGuard& guard_;
  std::map<pid_t, ProcessStat> processes_;
  PythonProcesses pythons_;
  std::map<pid_t, OpenFiles> files_;
  std::map<std::string, std::vector<pid_t>> by_input_;
  std::map<pid_t, Run> runs_;
  std::map<std::string, Run> slurm_runs_;
};

}  // namespace

FoundJobs SearchForJobs(WatchedLogs& logs, HangGuard& guard) {
  return logs.empty() ? FoundJobs() : JobSearch(&logs, &guard).Find();
}

}  // namespace tracectl
