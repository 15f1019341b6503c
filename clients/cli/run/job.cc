#include "clients/cli/run/job.h"

#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "absl/strings/str_cat.h"
#include "clients/cli/terminal.h"
#include "util/system/argument_vector.h"

namespace tracectl {
namespace {

// All but those of job control, and those that report a fault of our own.
sigset_t SignalsToTake() {
  sigset_t signals;
  sigfillset(&signals);
  for (const int signal : {SIGTSTP, SIGTTIN, SIGTTOU, SIGCONT, SIGSEGV, SIGBUS, SIGILL, SIGFPE}) {
    sigdelset(&signals, signal);
  }
  return signals;
}

sigset_t OnlySignal(int signal) {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, signal);
  return signals;
}

[[noreturn]] void BeWitness(int socket) {
  prctl(PR_SET_NAME, "signal-witness");  // `pkill tracectl` must miss it, as it misses the job.
  for (int signal = 0; read(socket, &signal, sizeof signal) == sizeof signal;) {
    const sigset_t wanted = OnlySignal(signal);
    const timespec patience = {.tv_nsec = 100'000'000};  // Slurm signals processes one by one.
    const bool got_it = sigtimedwait(&wanted, nullptr, &patience) == signal;
    send(socket, &got_it, sizeof got_it, MSG_NOSIGNAL);
  }
  _exit(0);
}

}  // namespace

void Become(std::vector<std::string> command) {
  execvp(command[0].c_str(), ArgumentVector(command).data());
  const int error = errno;
  PrintError(absl::StrCat("cannot run ", command[0], ": ", std::strerror(error)));
  _exit(error == ENOENT ? 127 : 126);
}

absl::StatusOr<Job> Job::Start(const std::vector<std::string>& command, int out_fd, int err_fd) {
  Job job;
  const sigset_t taken = SignalsToTake();
  sigprocmask(SIG_BLOCK, &taken, &job.original_mask_);
  const auto on_child = std::signal(SIGCHLD, SIG_DFL);  // If it is ignored, exit codes are lost.
  const pid_t parent = getpid();
  job.pid_ = fork();
  if (job.pid_ <= 0) {
    std::signal(SIGCHLD, on_child);
    sigprocmask(SIG_SETMASK, &job.original_mask_, nullptr);
    if (job.pid_ < 0) return ErrnoStatus("cannot start a process");
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent) _exit(1);
    dup2(out_fd, STDOUT_FILENO);
    dup2(err_fd, STDERR_FILENO);
    Become(command);
  }

  int ends[2];
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0) return job;
  job.witness_ = UniqueFd(ends[0]);
  const UniqueFd theirs(ends[1]);
  if (fork() == 0) {
    dup2(theirs.get(), STDIN_FILENO);
    closefrom(STDOUT_FILENO);
    BeWitness(STDIN_FILENO);
  }
  return job;
}

bool Job::HasReachedJob(int signal) const {
  bool got_it = false;
  if (send(witness_.get(), &signal, sizeof signal, MSG_NOSIGNAL) > 0) {
    recv(witness_.get(), &got_it, sizeof got_it, 0);
  }
  return got_it && getpgid(pid_) == getpgrp();
}

void Job::Wait(absl::FunctionRef<void(int signal)> on_signal) {
  const sigset_t taken = SignalsToTake();
  for (pid_t ended = 0; ended != pid_;) {
    const int signal = sigwaitinfo(&taken, nullptr);
    if (signal == SIGCHLD) {
      // As a container's first process, we inherit its orphans too.
      while ((ended = waitpid(-1, &wait_status_, WNOHANG)) > 0 && ended != pid_) continue;
    } else if (signal > 0) {
      on_signal(signal);
      if (!HasReachedJob(signal)) kill(pid_, signal);
    }
  }
  // What came along with the job's end was meant for the job.
  const timespec no_time = {};
  for (int signal; (signal = sigtimedwait(&taken, nullptr, &no_time)) > 0;) on_signal(signal);
  sigset_t mask = original_mask_;
  sigaddset(&mask, SIGPIPE);
  pthread_sigmask(SIG_SETMASK, &mask, nullptr);
}

int Job::exit_code() const {
  return WIFEXITED(wait_status_) ? WEXITSTATUS(wait_status_) : -WTERMSIG(wait_status_);
}

void Job::EndLikewise() const {
  if (WIFEXITED(wait_status_)) _exit(WEXITSTATUS(wait_status_));
  const int signal = WTERMSIG(wait_status_);
  prctl(PR_SET_DUMPABLE, 0);  // A core of ours would replace the job's.
  std::signal(signal, SIG_DFL);
  const sigset_t only = OnlySignal(signal);
  pthread_sigmask(SIG_UNBLOCK, &only, nullptr);
  raise(signal);
  _exit(128 + signal);
}

}  // namespace tracectl
