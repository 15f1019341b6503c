#pragma once

#include <memory>
#include <vector>

#include "clients/cli/command.h"
#include "util/flags/command_line.h"

namespace tracectl {

// Each is defined in a file of commands/.

std::unique_ptr<Command> NewRunCommand();
std::unique_ptr<Command> NewProfileCommand();

std::unique_ptr<Command> NewSummaryCommand();
std::unique_ptr<Command> NewStatsCommand();
std::unique_ptr<Command> NewFlameCommand();
std::unique_ptr<Command> NewCollectivesCommand();
std::unique_ptr<Command> NewMemoryCommand();
std::unique_ptr<Command> NewBreakdownCommand();
std::unique_ptr<Command> NewStragglersCommand();
std::unique_ptr<Command> NewStacksCommand();
std::unique_ptr<Command> NewStallsCommand();
std::unique_ptr<Command> NewWhyCommand();
std::unique_ptr<Command> NewDiffCommand();

std::unique_ptr<Command> NewQueryCommand();
std::unique_ptr<Command> NewSearchCommand();
std::unique_ptr<Command> NewShowCommand();
std::unique_ptr<Command> NewSqlCommand();
std::unique_ptr<Command> NewViewportCommand();

std::unique_ptr<Command> NewRunsCommand();
std::unique_ptr<Command> NewSourcesCommand();
std::unique_ptr<Command> NewTracksCommand();

std::unique_ptr<Command> NewReportCommand();
std::unique_ptr<Command> NewExportCommand();
std::unique_ptr<Command> NewConvertCommand();
std::unique_ptr<Command> NewRulesTestCommand();
std::unique_ptr<Command> NewRulesListCommand();
std::unique_ptr<Command> NewRulesShowCommand();

std::unique_ptr<Command> NewStatusCommand();
std::unique_ptr<Command> NewWatchCommand();
std::unique_ptr<Command> NewUnwatchCommand();
std::unique_ptr<Command> NewWaitCommand();
std::unique_ptr<Command> NewForgetCommand();
std::unique_ptr<Command> NewCompletionCommand();

// All that tracectl accepts, and the variables that parsing it sets.
struct CliProgram {
  // Unless `whole`, a command's flags are declared only once it is chosen, to keep start-up short.
  explicit CliProgram(bool whole = false);
  CliProgram(const CliProgram&) = delete;
  CliProgram& operator=(const CliProgram&) = delete;

  std::unique_ptr<CLI::App> app;
  ConnectionOptions connection;
  OutputFormat format = OutputFormat::kTable;
  // Those whose flags are declared: after parsing, the one that was chosen.
  std::vector<std::unique_ptr<Command>> commands;
};

}  // namespace tracectl
