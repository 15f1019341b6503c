#include <unistd.h>

#include <chrono>
#include <csignal>
#include <thread>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "clients/cli/commands.h"
#include "clients/cli/run/job.h"
#include "clients/cli/run/line_stamper.h"
#include "clients/cli/run/output_log.h"
#include "clients/cli/run/output_relay.h"
#include "clients/cli/run/verdict.h"
#include "clients/cli/terminal.h"
#include "clients/common/run_directory.h"
#include "util/status_macros.h"
#include "util/system/default_paths.h"
#include "util/text/utf8.h"

namespace tracectl {
namespace {

// How long a job's end may wait for a slow disk.
constexpr absl::Duration kLastWriteTimeout = absl::Seconds(2);

// Has the user's own daemon on this machine watch `directory`. There need be none.
void AskOwnDaemonToWatch(const ConnectionOptions& options, const std::string& directory) {
  const absl::StatusOr<ConnectionOptions> configured = WithConfiguredDefaults(options);
  std::string server = configured.ok() ? configured->server : "";
  if (!server.starts_with("unix:") && !server.starts_with('/')) {
    server = ChooseSocket(UserSocket(), /*system_socket=*/"");
  }
  if (server.empty() || ToValidUtf8(directory) != directory) return;
  const auto connection = Connection::Open({.server = server}, Connection::Purpose::kAskDaemon);
  if (!connection.ok()) return;
  v1::WatchRequest request;
  request.add_paths(directory);
  grpc::ClientContext call;
  call.set_deadline(std::chrono::system_clock::now() + std::chrono::seconds(1));
  (*connection)->Call(&TraceStub::Watch, request, &call).IgnoreError();
}

class RunCommand : public Command {
 public:
  void DefineFlags(CLI::App& app) override {
    app.add_option("--dir", directory_,
                   "Where output and samples go (default: a new\ndirectory in "
                   "~/.local/state/tracectl/runs)")
        ->type_name("DIR");
    AddList(app, "COMMAND", command_, "The job, as it would be started without tracectl")
        ->type_name("WORD")
        ->required();
    app.positionals_at_end();
  }

  std::string Examples() const override {
    return R"(The job's input, output, signals and exit code pass through.

Examples:
  tracectl run -- torchrun --nproc-per-node 8 train.py
  srun tracectl run --dir ~/runs/gpt -- python train.py
)";
  }

  // Nothing that goes wrong here may keep the job from running.
  absl::Status Run(CommandContext& context) override {
    const std::string enclosing = EnclosingRunDirectory();
    const std::string directory = NewRunDirectory(directory_.empty() ? enclosing : directory_);
    const bool speaks = TaskNumber().value_or(0) == 0 && directory != enclosing;
    if (const absl::Status status = ExportProbe(directory); !status.ok() && speaks) {
      PrintWarning(absl::StrCat("no samples will be taken: ", status.message()));
    }
    if (directory != enclosing) {  // Otherwise the enclosing run keeps the output.
      if (speaks && directory_.empty()) PrintNote("tracectl: recording to " + directory);
      const absl::Status status = Supervise(directory, speaks, context.options());
      PrintWarning(absl::StrCat("the job's output will not be kept: ", status.message()));
    }
    Become(command_);
  }

 private:
  // Returns only if the job could not be started. Threads that a hung disk may hold are not joined.
  absl::Status Supervise(const std::string& directory, bool speaks,
                         const ConnectionOptions& options) {
    std::vector<std::unique_ptr<OutputRelay>> relays;
    ASSIGN_OR_RETURN(relays.emplace_back(), OutputRelay::Open(STDOUT_FILENO));
    if (!IsSameDestination(STDOUT_FILENO, STDERR_FILENO)) {
      ASSIGN_OR_RETURN(relays.emplace_back(), OutputRelay::Open(STDERR_FILENO));
    }
    ASSIGN_OR_RETURN(Job job,
                     Job::Start(command_, relays.front()->job_end(), relays.back()->job_end()));

    const auto prepare = [&]() -> absl::Status {
      RETURN_IF_ERROR(MakeRunDirectory(directory));
      AskOwnDaemonToWatch(options, directory);
      return absl::OkStatus();
    };
    OutputLog log({.path = absl::StrCat(directory, "/", OutputFileName()), .prepare = prepare});
    for (const auto& relay : relays) relay->Start(&log);
    if (speaks) std::thread(PrintWhyWheneverStuck, directory).detach();
    bool interrupted = false;
    job.Wait([&](int signal) {
      interrupted |= signal == SIGINT;
      if (signal != SIGWINCH) return;
      for (const auto& relay : relays) relay->Resize();
    });
    for (const auto& relay : relays) relay->Finish();
    // A process that is killed prints nothing. Success proves less, as after `| tee`.
    const bool failed = job.exit_code() != 0;
    if (failed) {
      const std::string line = absl::StrCat("tracectl run: exit code ", job.exit_code(), "\n");
      log.Append(LineStamper().Feed(line, absl::Now()));
    }
    log.Flush(kLastWriteTimeout);
    if (speaks && failed && !interrupted) PrintWhyItFailed(directory);
    job.EndLikewise();
  }

  std::string directory_;
  std::vector<std::string> command_;
};

}  // namespace

std::unique_ptr<Command> NewRunCommand() { return std::make_unique<RunCommand>(); }

}  // namespace tracectl
