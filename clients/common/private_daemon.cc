#include "clients/common/private_daemon.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <filesystem>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "util/system/argument_vector.h"

namespace tracectl {

std::string SiblingProgram(absl::string_view name) {
  std::error_code error;
  const std::filesystem::path self = std::filesystem::read_symlink("/proc/self/exe", error);
  const std::string sibling = self.parent_path() / std::string(name);
  return !error && access(sibling.c_str(), X_OK) == 0 ? sibling : std::string(name);
}

absl::StatusOr<std::unique_ptr<PrivateDaemon>> PrivateDaemon::Start(
    std::vector<std::string> flags) {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, ends) != 0) {
    return ErrnoStatus("cannot make a socket for tracectld");
  }
  UniqueFd ours(ends[0]);
  const UniqueFd theirs(ends[1]);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  const absl::Cleanup destroy_actions = [&] { posix_spawn_file_actions_destroy(&actions); };
  // Duplicating a descriptor onto itself lets it pass the exec.
  posix_spawn_file_actions_adddup2(&actions, theirs.get(), theirs.get());
  // Whoever reads our output should see its end without waiting for the daemon's.
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);

  flags.insert(flags.begin(),
               {SiblingProgram("tracectld"), "--private-fd", absl::StrCat(theirs.get())});
  const std::vector<char*> argv = ArgumentVector(flags);
  pid_t pid = 0;
  if (const int error = posix_spawnp(&pid, argv[0], &actions, nullptr, argv.data(), environ)) {
    return absl::FailedPreconditionError(
        absl::StrCat("cannot start ", argv[0], ": ", std::strerror(error),
                     "; install tracectld beside this program or on the PATH"));
  }
  return std::unique_ptr<PrivateDaemon>(new PrivateDaemon(pid, std::move(ours)));
}

PrivateDaemon::~PrivateDaemon() { waitpid(pid_, nullptr, WNOHANG); }

std::optional<std::string> PrivateDaemon::DescribeEnd() const {
  // Its socket closes a moment before its exit can be seen.
  const absl::Time deadline = absl::Now() + absl::Milliseconds(500);
  siginfo_t end = {};
  while (waitid(P_PID, pid_, &end, WEXITED | WNOHANG | WNOWAIT) == 0 && end.si_pid == 0) {
    if (absl::Now() > deadline) return std::nullopt;
    absl::SleepFor(absl::Milliseconds(1));
  }
  if (end.si_code != CLD_KILLED && end.si_code != CLD_DUMPED) {
    return "tracectld stopped, for the reason that it printed";
  }
  return absl::StrCat("tracectld ended on a signal (", strsignal(end.si_status), ")",
                      end.si_status == SIGKILL ? "; the machine or job may be out of memory" : "");
}

}  // namespace tracectl
