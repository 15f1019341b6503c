#include "tests/support/process.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/time/clock.h"
#include "gtest/gtest.h"
#include "tests/support/paths.h"
#include "util/system/argument_vector.h"

namespace tracectl {
namespace {

Arguments EnvironmentFor(const ProcessOptions& options, const TempDir& scratch) {
  std::map<std::string, std::string> values = options.environment;
  values.insert({{"TZ", "UTC"},
                 {"XDG_STATE_HOME", scratch.Path("state-home")},
                 {"TRACECTL_CONFIG", "/dev/null"},
                 {"TRACECTL_SERVER", "unix:" + scratch.Path("no-daemon")}});
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string text = *entry;
    if (absl::StartsWith(text, "TRACECTL_") || absl::StartsWith(text, "COLUMNS=")) continue;
    const size_t equals = text.find('=');
    values.emplace(text.substr(0, equals), text.substr(equals + 1));
  }
  Arguments entries;
  for (const auto& [name, value] : values) entries.push_back(absl::StrCat(name, "=", value));
  return entries;
}

}  // namespace

Arguments operator+(Arguments first, const Arguments& rest) {
  first.insert(first.end(), rest.begin(), rest.end());
  return first;
}

std::string BuiltProgram(absl::string_view name) {
  const char* const chosen = std::getenv("TRACECTL_BIN");
  return absl::StrCat(chosen != nullptr ? chosen : kBinDir, "/", name);
}

bool Eventually(absl::FunctionRef<bool()> holds, absl::Duration timeout) {
  const absl::Time deadline = absl::Now() + timeout;
  for (absl::Duration pause = absl::Milliseconds(1); !holds(); pause *= 1.2) {
    if (absl::Now() > deadline) return false;
    absl::SleepFor(std::min(pause, absl::Milliseconds(50)));
  }
  return true;
}

std::ostream& operator<<(std::ostream& stream, const Finished& finished) {
  constexpr size_t kShownBytes = 2000;
  return stream << "exit code " << finished.exit_code
                << "\nstdout: " << finished.out.substr(0, kShownBytes)
                << "\nstderr: " << finished.err.substr(0, kShownBytes);
}

ChildProcess::ChildProcess(Arguments command, const ProcessOptions& options) {
  // Other threads may hold locks, so the child allocates nothing.
  Arguments environment = EnvironmentFor(options, outputs_);
  const std::vector<char*> argv = ArgumentVector(command);
  const std::vector<char*> envp = ArgumentVector(environment);
  const std::string out = outputs_.Write("out", "");
  const std::string err = outputs_.Write("err", "");
  pid_ = fork();
  if (pid_ < 0) exit_code_ = -1;
  if (pid_ != 0) return;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  // A shell has background jobs ignore it.
  std::signal(SIGINT, SIG_DFL);
  dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
  dup2(open(out.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC), STDOUT_FILENO);
  dup2(open(err.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC), STDERR_FILENO);
  if (options.directory.empty() || chdir(options.directory.c_str()) == 0) {
    execvpe(argv[0], argv.data(), envp.data());
  }
  _exit(127);
}

ChildProcess::~ChildProcess() {
  if (!running()) return;
  Signal(SIGKILL);
  waitpid(pid_, nullptr, 0);
}

bool ChildProcess::running() {
  if (int status = 0; !exit_code_ && waitpid(pid_, &status, WNOHANG) == pid_) {
    exit_code_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  }
  return !exit_code_;
}

void ChildProcess::Signal(int signal) {
  if (running()) kill(pid_, signal);
}

Finished ChildProcess::Wait() {
  EXPECT_TRUE(Eventually([&] { return !running(); }, absl::Minutes(1))) << "still runs: " << err();
  return {exit_code_.value_or(-1), out(), err()};
}

Finished RunProgram(Arguments command, const ProcessOptions& options) {
  return ChildProcess(std::move(command), options).Wait();
}

Finished RunTracectl(const Arguments& arguments, const ProcessOptions& options) {
  return RunProgram(Arguments{BuiltProgram("tracectl")} + arguments, options);
}

std::string TracectlOutput(const Arguments& arguments, const ProcessOptions& options) {
  Finished finished = RunTracectl(arguments, options);
  EXPECT_EQ(finished.exit_code, 0) << absl::StrJoin(arguments, " ") << "\n" << finished.err;
  return std::move(finished.out);
}

}  // namespace tracectl
