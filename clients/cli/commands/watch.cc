// watch, unwatch, wait and forget: the commands that steer what a daemon holds.

#include <unistd.h>

#include "absl/strings/str_cat.h"
#include "clients/cli/commands.h"
#include "clients/cli/terminal.h"
#include "clients/common/file_arguments.h"
#include "util/status_macros.h"
#include "util/text/units.h"
#include "util/text/utf8.h"

namespace tracectl {
namespace {

class WatchCommand : public Command {
 public:
  void DefineFlags(CLI::App& app) override {
    AddList(app, "PATH", paths_, "A directory, a file, or a glob in quotes; it need not exist yet")
        ->required();
    app.add_option("--run", run_, "Make one run of all the paths, with this name")
        ->type_name("NAME");
    app.add_option("--timezone", timezone_,
                   "The zone of log times that have none, such as Asia/Shanghai")
        ->type_name("ZONE");
  }

  std::string Examples() const override {
    return R"(Each directory, file and match of a glob is a run of its own. A watch outlasts restarts.

Examples:
  tracectl watch ~/runs/gpt
  tracectl watch '/shared/jobs/slurm-*.out'
)";
  }

  absl::Status Run(CommandContext& context) override {
    v1::WatchRequest request;
    for (const std::string& path : paths_) {
      ASSIGN_OR_RETURN(*request.add_paths(), PathForDaemon(path));
    }
    request.set_run(ToValidUtf8(run_));
    request.set_timezone(ToValidUtf8(timezone_));
    for (const std::string& glob : std::exchange(context.options().exclude, {})) {
      request.add_exclude(ToValidUtf8(glob));
    }
    RETURN_IF_ERROR(context.ConnectToOneDaemon());
    RETURN_IF_ERROR(context.Call(&TraceStub::Watch, request).status());
    for (const std::string& path : request.paths()) {
      const bool absent = path.find_first_of("*?[") == path.npos && access(path.c_str(), F_OK) != 0;
      PrintNote(absl::StrCat("Watching ", path, absent ? ", which does not exist yet" : ""));
    }
    return absl::OkStatus();
  }

 private:
  std::vector<std::string> paths_;
  std::string run_;
  std::string timezone_;
};

class UnwatchCommand : public Command {
 public:
  void DefineFlags(CLI::App& app) override {
    AddList(app, "PATH", paths_, "A watched path, as 'tracectl status' lists it")->required();
  }

  std::string Examples() const override {
    return "Its events stay; 'tracectl forget' drops them.\n";
  }

  absl::Status Run(CommandContext& context) override {
    RETURN_IF_ERROR(context.ConnectToOneDaemon());
    for (const std::string& path : paths_) {
      v1::UnwatchRequest request;
      ASSIGN_OR_RETURN(*request.mutable_path(), PathForDaemon(path));
      RETURN_IF_ERROR(context.Call(&TraceStub::Unwatch, request).status());
      PrintNote(absl::StrCat("No longer watching ", request.path()));
    }
    return absl::OkStatus();
  }

 private:
  std::vector<std::string> paths_;
};

class WaitCommand : public Command {
 public:
  absl::Status Run(CommandContext& context) override {
    RETURN_IF_ERROR(context.ConnectToDaemon());
    return context.Wait();
  }
};

class ForgetCommand : public Command {
 public:
  void DefineFlags(CLI::App& app) override {
    AddList(app, "RUN", runs_, "The exact name of a run, as 'tracectl runs' lists it")->required();
  }

  std::string Examples() const override {
    return "The run's files are left alone, and what they hold now is not read again.\n";
  }

  absl::Status Run(CommandContext& context) override {
    RETURN_IF_ERROR(context.ConnectToOneDaemon());
    for (const std::string& run : runs_) {
      v1::ForgetRequest request;
      request.set_run(ToValidUtf8(run));
      ASSIGN_OR_RETURN(const auto forgotten, context.Call(&TraceStub::Forget, request));
      PrintNote(absl::StrCat("Forgot ", run, " (", CountOf(forgotten.sources(), "file"), ")"));
    }
    return absl::OkStatus();
  }

 private:
  std::vector<std::string> runs_;
};

}  // namespace

std::unique_ptr<Command> NewWatchCommand() { return std::make_unique<WatchCommand>(); }
std::unique_ptr<Command> NewUnwatchCommand() { return std::make_unique<UnwatchCommand>(); }
std::unique_ptr<Command> NewWaitCommand() { return std::make_unique<WaitCommand>(); }
std::unique_ptr<Command> NewForgetCommand() { return std::make_unique<ForgetCommand>(); }

}  // namespace tracectl
