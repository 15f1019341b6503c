#include "clients/cli/run/output_relay.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <termios.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <string>
#include <vector>

#include "absl/time/clock.h"
#include "clients/cli/run/line_stamper.h"
#include "util/system/argument_vector.h"

namespace tracectl {
namespace {

constexpr int kQuietMs = 250;
// No pipe holds more, so what follows is not from the job that ended.
constexpr ssize_t kMaxBytesAfterEnd = 1 << 20;

// Returns false if nobody reads any more. After any other error, such as a full disk, the bytes
// are lost and the job goes on.
bool PassOn(int fd, absl::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = write(fd, bytes.data(), bytes.size());
    if (written >= 0) {
      bytes.remove_prefix(written);
    } else if (errno == EAGAIN || errno == EINTR) {
      pollfd writable = {.fd = fd, .events = POLLOUT};
      poll(&writable, 1, -1);
    } else {
      return errno != EPIPE;
    }
  }
  return true;
}

}  // namespace

bool IsSameDestination(int first_fd, int second_fd) {
  struct stat first = {};
  struct stat second = {};
  return fstat(first_fd, &first) == 0 && fstat(second_fd, &second) == 0 &&
         first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

absl::StatusOr<std::unique_ptr<OutputRelay>> OutputRelay::Open(int destination) {
  std::unique_ptr<OutputRelay> relay(new OutputRelay(destination));
  termios settings = {};
  relay->is_terminal_ = tcgetattr(destination, &settings) == 0;
  if (!relay->is_terminal_) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) return ErrnoStatus("cannot make a pipe");
    relay->our_end_ = UniqueFd(ends[0]);
    relay->job_end_ = UniqueFd(ends[1]);
    return relay;
  }
  // Ours stays the job's input and its controlling terminal, so keys and job control work as ever.
  constexpr int kFlags = O_RDWR | O_NOCTTY | O_CLOEXEC;
  relay->our_end_ = UniqueFd(posix_openpt(kFlags));
  if (unlockpt(relay->our_end_.get()) == 0) {
    relay->job_end_ = UniqueFd(open(ptsname(relay->our_end_.get()), kFlags));
  }
  if (!relay->job_end_.valid()) return ErrnoStatus("cannot make a terminal");
  settings.c_oflag &= ~OPOST;  // Ours does that.
  tcsetattr(relay->job_end_.get(), TCSANOW, &settings);
  relay->Resize();
  return relay;
}

void OutputRelay::Start(OutputLog* log) {
  job_end_ = UniqueFd();
  thread_ = std::thread(&OutputRelay::Relay, this, log);
}

void OutputRelay::Resize() const {
  winsize size = {};
  if (is_terminal_ && ioctl(destination_, TIOCGWINSZ, &size) == 0) {
    ioctl(our_end_.get(), TIOCSWINSZ, &size);
  }
}

void OutputRelay::Finish() {
  job_has_ended_ = true;
  thread_.join();
}

void OutputRelay::Relay(OutputLog* log) {
  LineStamper stamper;
  std::string buffer(64 << 10, '\0');
  absl::Time deadline = absl::InfiniteFuture();
  for (ssize_t bytes_after_end = 0;;) {
    if (job_has_ended_) deadline = std::min(deadline, absl::Now() + absl::Milliseconds(kQuietMs));
    const bool is_late = absl::Now() > deadline;
    pollfd readable = {.fd = our_end_.get(), .events = POLLIN};
    const int ready = poll(&readable, 1, is_late ? 0 : kQuietMs);
    if (is_late && (ready == 0 || bytes_after_end > kMaxBytesAfterEnd)) {
      LeaveCatBehind();
      break;
    }
    if (ready <= 0) {
      if (stamper.holds_progress_bar()) log->Append(stamper.Flush());
      continue;
    }
    const ssize_t size = read(our_end_.get(), buffer.data(), buffer.size());
    if (size <= 0) break;
    if (is_late) bytes_after_end += size;
    const absl::string_view bytes(buffer.data(), size);
    log->Append(stamper.Feed(bytes, absl::Now()));
    if (!PassOn(destination_, bytes) && !is_terminal_) {
      our_end_ = UniqueFd();  // The job meets the broken pipe, as it would have.
      break;
    }
  }
  log->Append(stamper.Flush());
}

void OutputRelay::LeaveCatBehind() const {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, our_end_.get(), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, destination_, STDOUT_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  std::vector<std::string> words = {"cat"};
  posix_spawnp(nullptr, "cat", &actions, nullptr, ArgumentVector(words).data(), environ);
  posix_spawn_file_actions_destroy(&actions);
}

}  // namespace tracectl
