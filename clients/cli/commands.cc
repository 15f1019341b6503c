#include "clients/cli/commands.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

namespace tracectl {
namespace {

struct CommandEntry {
  const char* name;
  const char* summary;
  // Null for a word that only leads to the commands that follow it, as "rules" does, or to
  // another program.
  std::unique_ptr<Command> (*create)();
};

// In the order of the help.
constexpr CommandEntry kCommands[] = {
    {"run", "Run a job unchanged, and record its output and where each rank is", NewRunCommand},
    {"profile", "Have every rank of such a job profile the same steps", NewProfileCommand},

    {"summary", "Show the headlines of a run; the first thing to try", NewSummaryCommand},
    {"why", "Name what ended a job or what ails it, or wait until something does", NewWhyCommand},
    {"stats", "Show where the time went, by name, rank, track or step", NewStatsCommand},
    {"flame", "Show CPU or GPU time as a tree of calls", NewFlameCommand},
    {"breakdown", "Split each GPU's time into compute and communication, and say why it idles",
     NewBreakdownCommand},
    {"collectives", "Show the bandwidth of collectives, and their waiting for the last rank",
     NewCollectivesCommand},
    {"memory", "Show each device's peak of memory, who held it, and its growth", NewMemoryCommand},
    {"stragglers", "Find the rank that holds the others back", NewStragglersCommand},
    {"stalls", "Find the rank that is stuck, or wait until one is", NewStallsCommand},
    {"stacks", "Show where each rank is, grouped by stack, the odd ones first", NewStacksCommand},
    {"diff", "Compare two traces or runs, or gate on a regression", NewDiffCommand},

    {"view", "Open the timeline in a window, or with --web in a browser", nullptr},
    {"query", "List events in time order", NewQueryCommand},
    {"search", "List the events that hold some text", NewSearchCommand},
    {"show", "Show all that is known of one event", NewShowCommand},
    {"sql", "Ask anything of events, flows and steps, in SQL", NewSqlCommand},
    {"viewport", "List what a timeline of some width would draw", NewViewportCommand},

    {"runs", "List the training jobs", NewRunsCommand},
    {"sources", "List the files, and how reading them went", NewSourcesCommand},
    {"tracks", "List the threads, GPU streams and counters", NewTracksCommand},

    {"report", "Write one HTML or Markdown file to attach to a ticket", NewReportCommand},
    {"export", "Write events as one Chrome trace", NewExportCommand},
    {"convert", "Turn logs into a Chrome trace", NewConvertCommand},
    {"rules", "Try log rules, and print the built-in ones", nullptr},
    {"rules test", "Show what rules make of a log, and what they miss", NewRulesTestCommand},
    {"rules list", "List the built-in presets", NewRulesListCommand},
    {"rules show", "Print a preset, to read or to copy", NewRulesShowCommand},

    {"status", "Show how the daemon and its peers are doing", NewStatusCommand},
    {"watch", "Have the daemon follow files, directories or globs", NewWatchCommand},
    {"unwatch", "Have the daemon stop following a path", NewUnwatchCommand},
    {"wait", "Wait until all that the files hold now can be queried", NewWaitCommand},
    {"forget", "Drop a run's events from the daemon", NewForgetCommand},
    {"completion", "Print the script that completes these commands in bash or zsh",
     NewCompletionCommand},
};

constexpr char kProgramFooter[] = R"(Examples:
  tracectl summary trace.json.gz
  tracectl query trace.json.gz --range 1s..2s
  tracectl watch ~/runs/gpt && tracectl query --follow --name step

A command reads the FILE arguments that it is given, and without any asks a running tracectld.
Exit codes: 0 done, 1 failed, 2 bad usage, 3 incomplete because a peer did not answer.
'tracectl COMMAND --help' describes a command.)";

constexpr char kCommandFooter[] = "'tracectl --help' lists the options that all commands take.";

}  // namespace

CliProgram::CliProgram(bool whole)
    : app(NewProgram("tracectl", "Query the traces and logs of training jobs")) {
  AddChoice(*app, "--format",
            "A table for people, jsonl or csv for scripts, or flame's folded stacks",
            {"table", "jsonl", "csv", "folded"},
            [this](int index) { format = static_cast<OutputFormat>(index); });
  AddConnectionFlags(&connection, *app);
  for (const CommandEntry& entry : kCommands) {
    const std::vector<std::string> words = absl::StrSplit(entry.name, ' ');
    CLI::App* parent = words.size() > 1 ? app->get_subcommand(words.front()) : app.get();
    CLI::App* child = parent->add_subcommand(words.back(), entry.summary);
    if (entry.create == nullptr) continue;
    const auto declare = [this, &entry, child](size_t /*arguments_left*/) {
      Command& command = *commands.emplace_back(entry.create());
      command.DefineFlags(*child);
      const std::string examples = command.Examples();
      child->footer(absl::StrCat(examples, examples.empty() ? "" : "\n", kCommandFooter));
    };
    if (whole) {
      declare(0);
    } else {
      child->preparse_callback(declare);
    }
  }
  app->footer(kProgramFooter);
}

}  // namespace tracectl
