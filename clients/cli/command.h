#pragma once

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "clients/cli/command_context.h"
#include "clients/cli/row_writer.h"
#include "clients/common/file_arguments.h"
#include "clients/common/filter_flags.h"
#include "tracectl/v1/common.pb.h"
#include "util/flags/command_line.h"

namespace tracectl {

// One command of tracectl: a file in commands/ that builds a request and prints the reply. It is
// listed in commands.h and commands.cc.
class Command {
 public:
  virtual ~Command() = default;

  // Binds the command's flags to its members.
  virtual void DefineFlags(CLI::App& /*app*/) {}

  // Text for the end of the command's help.
  virtual std::string Examples() const { return ""; }

  // Whether it takes --format folded.
  virtual bool PrintsFolded() const { return false; }

  // An error is printed, and makes the exit code 1, or 2 if it is a UsageError.
  virtual absl::Status Run(CommandContext& context) = 0;
};

// What most commands are asked about: files or else a daemon, and a filter.
struct Scope {
  // Adds FILE... and the filters. Call it last, after the command's own flags.
  void DefineFlags(FilterScope filters, CLI::App& app) {
    AddList(app, "FILE", files, kFileArgumentsHelp);
    AddFilterFlags(filters, &filter, app);
  }

  std::vector<std::string> files;
  v1::Filter filter;
};

}  // namespace tracectl
