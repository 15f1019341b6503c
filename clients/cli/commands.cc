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
  std::unique_ptr<Command> (*create)() = nullptr;
};

// In the order of the help. An entry with no name is the heading of those that follow.
constexpr CommandEntry kCommands[] = {
    {nullptr, "Start here"},
    {"run", "Run a job unchanged, and record where each rank is", NewRunCommand},
    {"why", "Say why a job died, hangs or is slow", NewWhyCommand},
    {"view", "Open the timeline in a window, or with --web in a browser"},

    {nullptr, "Which rank is at fault?"},
    {"stalls", "Find the rank that is stuck, or wait until one is", NewStallsCommand},
    {"stragglers", "Find the rank that holds the others back", NewStragglersCommand},
    {"stacks", "Show where each rank is, the odd ones first", NewStacksCommand},

    {nullptr, "Where do the time and the memory go?"},
    {"summary", "Show the headlines of a run or a trace", NewSummaryCommand},
    {"profile", "Have every rank of a running job trace the same steps", NewProfileCommand},
    {"breakdown", "Split each GPU's time, and say why it idles", NewBreakdownCommand},
    {"stats", "Total the time by name, rank, track, step or module", NewStatsCommand},
    {"flame", "Show CPU or GPU time as a tree of calls", NewFlameCommand},
    {"collectives", "Show the bandwidth and the waiting of collectives", NewCollectivesCommand},
    {"memory", "Show each device's peak of memory, and who held it", NewMemoryCommand},
    {"diff", "Compare two traces or runs, or gate on a regression", NewDiffCommand},

    {nullptr, "What exactly happened?"},
    {"query", "List events in time order", NewQueryCommand},
    {"search", "List the events that hold some text", NewSearchCommand},
    {"show", "Show all that is known of one event", NewShowCommand},
    {"sql", "Ask anything of events, flows and steps, in SQL", NewSqlCommand},
    {"viewport", "List what a timeline of some width would draw", NewViewportCommand},

    {nullptr, "What was read?"},
    {"runs", "List the training jobs", NewRunsCommand},
    {"sources", "List the files, and how reading them went", NewSourcesCommand},
    {"tracks", "List the threads, GPU streams and counters", NewTracksCommand},
    {"rules", "Try log rules, and print the built-in ones"},
    {"rules test", "Show what rules make of a log, and what they miss", NewRulesTestCommand},
    {"rules list", "List the built-in presets", NewRulesListCommand},
    {"rules show", "Print a preset, to read or to copy", NewRulesShowCommand},

    {nullptr, "How do I pass it on?"},
    {"report", "Write one HTML or Markdown file to attach to a ticket", NewReportCommand},
    {"export", "Write events as one Chrome trace", NewExportCommand},
    {"convert", "Turn logs into a Chrome trace", NewConvertCommand},

    {nullptr, "How do I follow many jobs, with the daemon tracectld?"},
    {"status", "Show how the daemon and its peers are doing", NewStatusCommand},
    {"watch", "Have the daemon follow files, directories or globs", NewWatchCommand},
    {"unwatch", "Have the daemon stop following a path", NewUnwatchCommand},
    {"wait", "Wait until all that the files hold now can be queried", NewWaitCommand},
    {"forget", "Drop a run's events from the daemon", NewForgetCommand},

    {nullptr, "For your shell"},
    {"completion", "Print the script that completes commands in bash or zsh", NewCompletionCommand},
};

constexpr char kProgramFooter[] = R"(Examples:
  tracectl run -- torchrun --nproc-per-node 8 train.py
  tracectl why
  tracectl why slurm-1234.out
  tracectl view trace.json.gz

A command reads the files that it is given. With none it asks tracectld, and
with no daemon either it reads the latest 'tracectl run'.
Exit codes: 0 done, 1 failed, 2 bad usage, 3 a peer did not answer.
'tracectl COMMAND --help' describes a command.)";

constexpr char kCommandFooter[] = "'tracectl --help' lists the options that all commands take.";

}  // namespace

CliProgram::CliProgram(bool whole)
    : app(NewProgram("tracectl", "Find out why a training job is slow, stuck or dead")) {
  AddChoice(*app, "--format", "For people, for scripts, or flame's stacks",
            {"table", "jsonl", "csv", "folded"},
            [this](int index) { format = static_cast<OutputFormat>(index); });
  AddConnectionFlags(&connection, *app);
  const char* heading = "";
  for (const CommandEntry& entry : kCommands) {
    if (entry.name == nullptr) {
      heading = entry.summary;
      continue;
    }
    const std::vector<std::string> words = absl::StrSplit(entry.name, ' ');
    CLI::App* parent = words.size() > 1 ? app->get_subcommand(words.front()) : app.get();
    CLI::App* child = parent->add_subcommand(words.back(), entry.summary);
    child->group(words.size() > 1 ? "Commands" : heading);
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
