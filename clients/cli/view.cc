#include "clients/cli/view.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "absl/strings/str_cat.h"
#include "clients/cli/commands.h"
#include "clients/common/private_daemon.h"
#include "util/system/argument_vector.h"

namespace tracectl {

absl::Status BecomeWindowIfAsked(std::vector<std::string> arguments) {
  const auto view = std::ranges::find(arguments, "view");
  if (view == arguments.end()) return absl::OkStatus();
  // The word may also be a file, or the value of a flag.
  const CliProgram program;
  const auto reply = ParseCommandLine(*program.app, {arguments.begin(), view + 1});
  if (!reply.ok() || !program.app->got_subcommand("view")) return absl::OkStatus();

  arguments.erase(view);
  arguments.insert(arguments.begin(), SiblingProgram("tracectl-gui"));
  execvp(arguments[0].c_str(), ArgumentVector(arguments).data());
  return absl::FailedPreconditionError(
      absl::StrCat("cannot start ", arguments[0], ": ", std::strerror(errno),
                   "; install the tracectl-gui package, or use 'tracectl export' and open the "
                   "file on another machine"));
}

}  // namespace tracectl
