#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "clients/cli/commands.h"
#include "clients/cli/terminal.h"
#include "clients/cli/view.h"
#include "clients/common/shell_command.h"
#include "util/flags/usage_error.h"
#include "util/system/allocator.h"

namespace tracectl {
namespace {

// Destructors are skipped: shutting gRPC down takes longer than a small query, and saves nothing.
[[noreturn]] void Exit(const absl::Status& status, ExitCode code_if_ok = ExitCode::kDone) {
  if (status.ok()) std::quick_exit(static_cast<int>(code_if_ok));
  PrintError(status.message());
  std::quick_exit(static_cast<int>(IsUsageError(status) ? ExitCode::kBadUsage : ExitCode::kFailed));
}

// If standard output is closed, our socket must not take its number and get the rows.
void OccupyStandardDescriptors() {
  for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; ++fd) {
    if (fcntl(fd, F_GETFD) < 0) open("/dev/null", O_RDONLY);
  }
}

[[noreturn]] void RunCli(std::vector<std::string> arguments) {
  KeepFreedMemory();
  OccupyStandardDescriptors();
  // `tracectl query | head` ends quietly, even if our parent ignores this signal.
  std::signal(SIGPIPE, SIG_DFL);
  if (arguments.empty() || arguments.front() == "help") {
    arguments.emplace_back("--help");
    std::erase(arguments, "help");
  }
  if (const absl::Status status = BecomeWindowIfAsked(arguments); !status.ok()) Exit(status);

  if (const std::string& first = arguments.front();
      first.find_first_of("./") != first.npos && access(first.c_str(), F_OK) == 0) {
    std::string file;
    AppendPath(first, &file);
    Exit(UsageError(absl::StrCat("a command must come first; try 'tracectl why", file,
                                 "' or 'tracectl view", file, "'")));
  }

  CliProgram program;
  const absl::StatusOr<std::string> reply = ParseCommandLine(*program.app, arguments);
  if (!reply.ok()) Exit(reply.status());
  if (!reply->empty()) Exit(Print(*reply));

  Command& command = *program.commands.front();
  if (program.format == OutputFormat::kFolded && !command.PrintsFolded()) {
    Exit(UsageError("--format: only flame prints folded stacks; write table, jsonl or csv"));
  }
  CommandContext context(std::move(program.connection), program.format);
  const absl::Status status = command.Run(context);
  Exit(status, context.exit_code());
}

}  // namespace
}  // namespace tracectl

// NOLINTNEXTLINE(bugprone-exception-escape): CLI11 throws only if options are declared wrongly.
int main(int argc, char** argv) { tracectl::RunCli({argv + 1, argv + argc}); }
