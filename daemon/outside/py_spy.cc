#include "daemon/outside/py_spy.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "util/system/argument_vector.h"
#include "util/system/file.h"
#include "util/system/steady_clock.h"

namespace tracectl {
namespace {

constexpr size_t kMaxProfileBytes = 4 << 20;
constexpr int kProfileFd = 3;

// Returns 0 or an errno. The child leads a process group, so that its own children end with it.
int SpawnWritingTo(int output, std::vector<std::string> words, pid_t* child) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  const absl::Cleanup destroy_actions = [&] { posix_spawn_file_actions_destroy(&actions); };
  posix_spawn_file_actions_adddup2(&actions, output, kProfileFd);
  posix_spawn_file_actions_addclosefrom_np(&actions, kProfileFd + 1);
  for (const int fd : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    posix_spawn_file_actions_addopen(&actions, fd, "/dev/null", O_RDWR, 0);
  }

  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  const absl::Cleanup destroy_attributes = [&] { posix_spawnattr_destroy(&attributes); };
  sigset_t none;
  sigemptyset(&none);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);

  const std::vector<char*> argv = ArgumentVector(words);
  return posix_spawnp(child, argv[0], &actions, &attributes, argv.data(), environ);
}

}  // namespace

struct PySpy::Recording {
  absl::Status status;
  pid_t child = 0;
  UniqueFd output;  // Closed once all has been read.
  std::string json;

  void ReadSome() {
    char buffer[1 << 16];
    const ssize_t size = read(output.get(), buffer, sizeof buffer);
    if (size > 0) json.append(buffer, size);
    if (json.size() > kMaxProfileBytes) status = absl::AbortedError("py-spy wrote over 4 MiB");
    if (size == 0 || !status.ok()) output = UniqueFd();
  }
};

absl::Status PySpy::Start(pid_t pid, Recording& recording) {
  if (children_.contains(pid)) return absl::DataLossError("an earlier py-spy has not ended");
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) return ErrnoStatus("cannot start py-spy");
  UniqueFd output(ends[0]);
  const UniqueFd input(ends[1]);
  // Unlike `dump`, this finds the interpreter once for many samples, and that is most of the cost.
  const int error =
      SpawnWritingTo(input.get(),
                     {program_, "record", "--nonblocking", "--idle", "--full-filenames", "--rate",
                      "20", "--duration", "1", "--format", "speedscope", "--output",
                      absl::StrCat("/proc/self/fd/", kProfileFd), "--pid", absl::StrCat(pid)},
                     &recording.child);
  if (error == ENOENT || error == ENOTDIR || error == EACCES) {
    return absl::NotFoundError(
        "py-spy is not on tracectld's PATH; install it, as with `pip install py-spy`");
  }
  if (error != 0) return absl::ErrnoToStatus(error, "cannot start py-spy");
  children_[pid] = recording.child;
  recording.output = std::move(output);
  return absl::OkStatus();
}

std::vector<absl::StatusOr<StackSamples>> PySpy::Record(std::span<const pid_t> pids,
                                                        const Cancellation& cancellation) {
  Reap();
  std::vector<Recording> recordings(pids.size());
  for (size_t i = 0; i < pids.size(); ++i) recordings[i].status = Start(pids[i], recordings[i]);

  const SteadyTime deadline = SteadyNow() + patience_;
  const auto is_open = [](const Recording& recording) { return recording.output.valid(); };
  std::vector<pollfd> waits(pids.size());
  while (std::ranges::any_of(recordings, is_open) && SteadyNow() < deadline &&
         !cancellation.requested()) {
    for (size_t i = 0; i < pids.size(); ++i) waits[i] = {recordings[i].output.get(), POLLIN, 0};
    poll(waits.data(), waits.size(), /*timeout=*/100);
    for (size_t i = 0; i < pids.size(); ++i) {
      if (waits[i].revents != 0) recordings[i].ReadSome();
    }
  }

  std::vector<absl::StatusOr<StackSamples>> results;
  for (size_t i = 0; i < pids.size(); ++i) {
    Recording& recording = recordings[i];
    if (!children_.contains(pids[i]) || children_[pids[i]] != recording.child) {
      results.emplace_back(recording.status);
      continue;
    }
    kill(-recording.child, SIGKILL);
    if (is_open(recording)) recording.status = absl::DeadlineExceededError("py-spy hangs");
    auto samples =
        recording.status.ok() ? ParseSpeedscope(recording.json, pids[i]) : recording.status;
    if (!samples.ok()) {
      samples = absl::Status(samples.status().code(),
                             absl::StrCat(samples.status().message(),
                                          "; `py-spy dump --nonblocking --pid PID` shows why"));
    }
    results.push_back(std::move(samples));
  }
  return results;
}

void PySpy::Reap() {
  std::erase_if(children_,
                [](const auto& entry) { return waitpid(entry.second, nullptr, WNOHANG) != 0; });
}

}  // namespace tracectl
