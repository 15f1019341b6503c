#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "absl/strings/str_cat.h"
#include "clients/cli/commands.h"
#include "clients/common/private_daemon.h"
#include "util/argument_vector.h"

namespace tracectl {
namespace {

class ViewCommand : public Command {
 public:
  // Takes the flags as the window does, and keeps them as text to hand on.
  void DefineFlags(Flags* flags) override {
    window_flags_.Add("--screenshot FILE", "Write a PNG instead of opening a window", &screenshot_);
    selection_.DefineFlags(FilterScope::kEvents, &window_flags_);
    for (const Flag& flag : window_flags_.all()) {
      const auto keep = [this, &flag](const std::string& value) {
        if (!flag.positional()) arguments_.push_back(flag.names().back());
        arguments_.push_back(value);
        return flag.set(value);
      };
      flags->SetHeading(flag.heading);
      flags->Add(flag.usage, flag.help, keep).Takes(flag.arity);
    }
  }

  absl::Status Run(CommandContext& context) override {
    std::vector<std::string> words = ToArguments(context.options());
    words.insert(words.begin(), SiblingProgram("tracectl-gui"));
    words.insert(words.end(), arguments_.begin(), arguments_.end());
    execvp(words[0].c_str(), ArgumentVector(words).data());
    return absl::FailedPreconditionError(
        absl::StrCat("cannot start ", words[0], ": ", std::strerror(errno),
                     "; install the tracectl-gui package, or use 'tracectl export' and open the "
                     "file on another machine"));
  }

 private:
  Flags window_flags_;
  std::string screenshot_;
  Selection selection_;
  std::vector<std::string> arguments_;
};

}  // namespace

std::unique_ptr<Command> NewViewCommand() { return std::make_unique<ViewCommand>(); }

}  // namespace tracectl
