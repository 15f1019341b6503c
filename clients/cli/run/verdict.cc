#include "clients/cli/run/verdict.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "clients/cli/terminal.h"
#include "clients/common/private_daemon.h"
#include "clients/common/run_directory.h"
#include "util/system/argument_vector.h"
#include "util/system/file.h"

namespace tracectl {
namespace {

// A rank rings after 5 s, and is called stuck some seconds later.
constexpr absl::Duration kFirstPause = absl::Seconds(8);
constexpr absl::Duration kLastPause = absl::Minutes(2);
constexpr absl::Duration kRestAfterVerdict = absl::Minutes(10);
// A large run is slow to read, so asking gets at most this share of the time.
constexpr double kMaxShareOfTime = 0.05;

// The output of `tracectl why`. Empty if it has not finished by `deadline`.
std::string AskWhy(const std::string& directory, const char* format, absl::Time deadline) {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) return "";
  const UniqueFd output(ends[0]);
  // In the tarball, /proc/self/exe is only a loader.
  std::filesystem::path program = SiblingProgram("tracectld");
  std::vector<std::string> words = {program.replace_filename("tracectl"), "why", directory,
                                    "--format", format};
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  pid_t pid = 0;
  const int error = posix_spawnp(&pid, words[0].c_str(), &actions, nullptr,
                                 ArgumentVector(words).data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  if (error != 0) return "";

  std::string text;
  for (pollfd readable = {.fd = output.get(), .events = POLLIN}; absl::Now() < deadline;) {
    if (poll(&readable, 1, 100) <= 0) continue;
    char buffer[4096];
    const ssize_t size = read(output.get(), buffer, sizeof buffer);
    if (size <= 0) return text;
    text.append(buffer, size);
  }
  kill(pid, SIGKILL);
  return "";
}

void PrintWhy(const std::string& directory, absl::Time deadline) {
  const std::string text = AskWhy(directory, "table", deadline);
  if (text.empty()) return;
  PrintNote(absl::StrCat("\n$ tracectl why ", directory, "\n", text.substr(0, text.size() - 1)));
}

}  // namespace

void PrintWhyItFailed(const std::string& directory) {
  const absl::Time deadline = absl::Now() + absl::Seconds(10);
  if (!AskWhy(directory, "jsonl", deadline).empty()) PrintWhy(directory, deadline);
}

void PrintWhyWheneverStuck(const std::string& directory) {
  setpriority(PRIO_PROCESS, gettid(), 19);  // This thread's children inherit it.
  std::string last_ring;
  absl::Duration pause;
  absl::Time due = absl::InfiniteFuture();
  for (absl::Time rested = absl::InfinitePast();; absl::SleepFor(absl::Seconds(1))) {
    const std::string ring =
        ReadWholeFile(absl::StrCat(directory, "/", kStillFile), 100).value_or("");
    const absl::Time now = absl::Now();
    if (!ring.empty() && ring != last_ring) {
      last_ring = ring;
      pause = kFirstPause;
      due = std::min(due, now + pause);
    }
    if (now < std::max(due, rested)) continue;

    const std::string rows = AskWhy(directory, "jsonl", now + absl::Minutes(1));
    rested = now + (absl::Now() - now) / kMaxShareOfTime;
    due = pause > kLastPause ? absl::InfiniteFuture() : now + pause;
    pause *= 2;
    if (absl::StrContains(rows, R"("cause":"stuck")") ||
        absl::StrContains(rows, R"("cause":"collective_mismatch")")) {
      PrintWhy(directory, absl::Now() + absl::Minutes(1));
      due = absl::InfiniteFuture();
      rested = absl::Now() + kRestAfterVerdict;
    }
  }
}

}  // namespace tracectl
